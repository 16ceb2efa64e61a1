//! The table of `TOPK.*` commands.

use bloomrange_host::{Access, Command, Entry, Keys, Param, commands};

use super::handlers;

const ITEMS: Param = Param::string(c"item").repeated();
const PAIRS: Param = Param::block(
    c"items",
    &[Param::string(c"item"), Param::integer(c"increment")],
)
.repeated();
const SIZES: Param = Param::block(
    c"sizes",
    &[
        Param::integer(c"width"),
        Param::integer(c"depth"),
        Param::double(c"decay"),
    ],
)
.optional();

pub const COMMANDS: &[Entry] = commands![
    Command {
        name: c"topk.reserve",
        run: handlers::reserve,
        arity: -3,
        access: Access::Write,
        fast: true,
        keys: Keys::First,
        summary: c"Creates a list of the k most frequent items",
        complexity: c"O(1)",
        params: &[Param::KEY, Param::integer(c"k"), SIZES],
    },
    Command {
        name: c"topk.add",
        run: handlers::add,
        arity: -3,
        access: Access::Write,
        fast: false,
        keys: Keys::First,
        summary: c"Counts items, and gives those that they push off the list",
        complexity: c"O(depth + log k) for each item",
        params: &[Param::KEY, ITEMS],
    },
    Command {
        name: c"topk.incrby",
        run: handlers::incr_by,
        arity: -4,
        access: Access::Write,
        fast: false,
        keys: Keys::First,
        summary: c"Counts items by amounts, and gives those that they push off the list",
        complexity: c"O(depth + log k) for each item",
        params: &[Param::KEY, PAIRS],
    },
    Command {
        name: c"topk.query",
        run: handlers::query,
        arity: -3,
        access: Access::Read,
        fast: false,
        keys: Keys::First,
        summary: c"Says whether items are on the list",
        complexity: c"O(1) for each item",
        params: &[Param::KEY, ITEMS],
    },
    Command {
        name: c"topk.count",
        run: handlers::count,
        arity: -3,
        access: Access::Read,
        fast: false,
        keys: Keys::First,
        summary: c"Estimates the counts of items",
        complexity: c"O(depth) for each item",
        params: &[Param::KEY, ITEMS],
    },
    Command {
        name: c"topk.list",
        run: handlers::list,
        arity: -2,
        access: Access::Read,
        fast: false,
        keys: Keys::First,
        summary: c"Gives the listed items, most frequent first",
        complexity: c"O(k log k)",
        params: &[Param::KEY, Param::flag(c"WITHCOUNT").optional()],
    },
    Command {
        name: c"topk.info",
        run: handlers::info,
        arity: 2,
        access: Access::Read,
        fast: true,
        keys: Keys::First,
        summary: c"Gives a list's k, width, depth and decay",
        complexity: c"O(1)",
        params: &[Param::KEY],
    },
];
