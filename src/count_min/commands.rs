//! The table of `CMS.*` commands.

use bloomrange_host::{Access, Command, Entry, Keys, Param, commands};

use super::handlers;

const ITEMS: Param = Param::string(c"item").repeated();
const PAIRS: Param = Param::block(
    c"items",
    &[Param::string(c"item"), Param::integer(c"increment")],
)
.repeated();

pub const COMMANDS: &[Entry] = commands![
    Command {
        name: c"cms.initbydim",
        run: handlers::init_by_dim,
        arity: 4,
        access: Access::Write,
        fast: true,
        keys: Keys::First,
        summary: c"Creates a count-min sketch of this width and depth",
        complexity: c"O(1)",
        params: &[
            Param::KEY,
            Param::integer(c"width"),
            Param::integer(c"depth")
        ],
    },
    Command {
        name: c"cms.initbyprob",
        run: handlers::init_by_prob,
        arity: 4,
        access: Access::Write,
        fast: true,
        keys: Keys::First,
        summary: c"Creates a count-min sketch that keeps within an error",
        complexity: c"O(1)",
        params: &[
            Param::KEY,
            Param::double(c"error"),
            Param::double(c"probability")
        ],
    },
    Command {
        name: c"cms.incrby",
        run: handlers::incr_by,
        arity: -4,
        access: Access::Write,
        fast: false,
        keys: Keys::First,
        summary: c"Raises the counts of items, and gives their estimates",
        complexity: c"O(depth) for each item",
        params: &[Param::KEY, PAIRS],
    },
    Command {
        name: c"cms.query",
        run: handlers::query,
        arity: -3,
        access: Access::Read,
        fast: false,
        keys: Keys::First,
        summary: c"Estimates the counts of items",
        complexity: c"O(depth) for each item",
        params: &[Param::KEY, ITEMS],
    },
    Command {
        name: c"cms.merge",
        run: handlers::merge,
        arity: -4,
        access: Access::Write,
        fast: false,
        keys: Keys::DestinationAndCounted,
        summary: c"Replaces a sketch with a weighted sum of sketches",
        complexity: c"O(width * depth) for each source",
        params: &[
            Param::key(c"destination"),
            Param::integer(c"numkeys"),
            Param::key(c"source").repeated(),
            Param::integer(c"weight")
                .after(c"WEIGHTS")
                .repeated()
                .optional()
        ],
    },
    Command {
        name: c"cms.info",
        run: handlers::info,
        arity: 2,
        access: Access::Read,
        fast: true,
        keys: Keys::First,
        summary: c"Gives a sketch's width, depth and total count",
        complexity: c"O(1)",
        params: &[Param::KEY],
    },
];
