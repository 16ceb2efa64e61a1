//! The table of `BF.*` commands.

use bloomrange_bloom::Filter;
use bloomrange_host::{Access, Command, Entry, Keys, Param, commands};

use super::{add, bulk, chunks, clear, create, exists, expiry, info, merge};
use crate::lookup;

const ITEM: Param = Param::string(c"item");
const PAYLOAD: Param = Param::string(c"payload");
const CURSOR: Param = Param::integer(c"cursor");
const EXPANSION: Param = Param::integer(c"expansion").after(c"EXPANSION").optional();
const NONSCALING: Param = Param::flag(c"NONSCALING").optional();
const NOCREATE: Param = Param::flag(c"NOCREATE").optional();
const TEXT: Param = Param::flag(c"TEXT").optional();
const EX: Param = Param::integer(c"seconds").after(c"EX").optional();
const AT: Param = Param::integer(c"unix-ms").after(c"AT").optional();
const WINDOW: Param = Param::block(
    c"window",
    &[
        Param::integer(c"seconds").after(c"WINDOW"),
        Param::integer(c"slices").after(c"SLICES").optional(),
    ],
)
.optional();
const LAYOUT: Param = Param::one_of(
    c"layout",
    &[
        Param::flag(c"CLASSIC"),
        Param::integer(c"version").after(c"BLOCKED"),
    ],
)
.optional();
const FRAMING: Param = Param::one_of(
    c"framing",
    &[
        Param::flag(c"LINES"),
        Param::integer(c"bytes").after(c"WIDTH"),
    ],
);

pub const COMMANDS: &[Entry] = commands![
    Command {
        name: c"bf.reserve",
        run: create::reserve,
        arity: -4,
        access: Access::Write,
        fast: true,
        keys: Keys::First,
        summary: c"Creates an empty filter",
        complexity: c"O(1)",
        params: &[
            Param::KEY,
            Param::double(c"error_rate"),
            Param::integer(c"capacity"),
            EXPANSION,
            NONSCALING,
            WINDOW,
            EX,
            LAYOUT,
        ],
    },
    Command {
        name: c"bf.add",
        run: add::add,
        arity: 3,
        access: Access::Write,
        fast: true,
        keys: Keys::First,
        summary: c"Adds an item, and creates the filter if need be",
        complexity: c"O(sub-filters) for each item",
        params: &[Param::KEY, ITEM],
    },
    Command {
        name: c"bf.madd",
        run: add::madd,
        arity: -3,
        access: Access::Write,
        fast: false,
        keys: Keys::First,
        summary: c"Adds items, and creates the filter if need be",
        complexity: c"O(sub-filters) for each item",
        params: &[Param::KEY, ITEM.repeated()],
    },
    Command {
        name: c"bf.insert",
        run: add::insert,
        arity: -4,
        access: Access::Write,
        fast: false,
        keys: Keys::First,
        summary: c"Adds items, with options for creating the filter and for the time",
        complexity: c"O(sub-filters) for each item",
        params: &[
            Param::KEY,
            Param::integer(c"capacity").after(c"CAPACITY").optional(),
            Param::double(c"error").after(c"ERROR").optional(),
            EXPANSION,
            NOCREATE,
            NONSCALING,
            WINDOW,
            EX,
            AT,
            ITEM.after(c"ITEMS").repeated(),
        ],
    },
    Command {
        name: c"bf.bulkadd",
        run: bulk::bulk_add,
        arity: -4,
        access: Access::Write,
        fast: false,
        keys: Keys::First,
        summary: c"Adds the items of one payload, and replies with a bitmap of the new ones",
        complexity: c"O(sub-filters) for each item",
        params: &[Param::KEY, NOCREATE, TEXT, AT, FRAMING, PAYLOAD],
    },
    Command {
        name: c"bf.exists",
        run: lookup::exists::<Filter>,
        arity: 3,
        access: Access::Read,
        fast: true,
        keys: Keys::First,
        summary: c"Says whether an item may have been added",
        complexity: c"O(sub-filters) for each item",
        params: &[Param::KEY, ITEM],
    },
    Command {
        name: c"bf.mexists",
        run: lookup::mexists::<Filter>,
        arity: -3,
        access: Access::Read,
        fast: false,
        keys: Keys::First,
        summary: c"Says for each item whether it may have been added",
        complexity: c"O(sub-filters) for each item",
        params: &[Param::KEY, ITEM.repeated()],
    },
    Command {
        name: c"bf.bulkexists",
        run: bulk::bulk_exists,
        arity: -4,
        access: Access::Read,
        fast: false,
        keys: Keys::First,
        summary: c"Replies with a bitmap of the payload's items that may have been added",
        complexity: c"O(sub-filters) for each item",
        params: &[Param::KEY, NOCREATE, TEXT, FRAMING, PAYLOAD],
    },
    Command {
        name: c"bf.existsin",
        run: exists::exists_in,
        arity: -3,
        access: Access::Read,
        fast: false,
        keys: Keys::AfterFirst,
        summary: c"Says for each filter whether the item may have been added",
        complexity: c"O(sub-filters) for each key",
        params: &[ITEM, Param::KEY.repeated()],
    },
    Command {
        name: c"bf.card",
        run: info::card,
        arity: 2,
        access: Access::Read,
        fast: true,
        keys: Keys::First,
        summary: c"Counts the items added",
        complexity: c"O(sub-filters)",
        params: &[Param::KEY],
    },
    Command {
        name: c"bf.info",
        run: info::info,
        arity: -2,
        access: Access::Read,
        fast: true,
        keys: Keys::First,
        summary: c"Describes a filter",
        complexity: c"O(sub-filters)",
        params: &[
            Param::KEY,
            Param::one_of(
                c"field",
                &[
                    Param::flag(c"CAPACITY"),
                    Param::flag(c"SIZE"),
                    Param::flag(c"FILTERS"),
                    Param::flag(c"ITEMS"),
                    Param::flag(c"EXPANSION"),
                    Param::flag(c"FULL"),
                ],
            )
            .optional(),
        ],
    },
    Command {
        name: c"bf.debug",
        run: info::debug,
        arity: 2,
        access: Access::Read,
        fast: true,
        keys: Keys::First,
        summary: c"Describes each sub-filter",
        complexity: c"O(sub-filters)",
        params: &[Param::KEY],
    },
    Command {
        name: c"bf.merge",
        run: merge::merge,
        arity: -3,
        access: Access::Write,
        fast: false,
        keys: Keys::DestinationAndSources,
        summary: c"Joins identically reserved filters",
        complexity: c"O(bytes of all the filters)",
        params: &[Param::key(c"destination"), Param::key(c"source").repeated()],
    },
    Command {
        name: c"bf.clear",
        run: clear::clear,
        arity: 2,
        access: Access::Delete,
        fast: false,
        keys: Keys::First,
        summary: c"Empties a filter, and keeps its parameters and TTL",
        complexity: c"O(sub-filters)",
        params: &[Param::KEY],
    },
    Command {
        name: c"bf.turn",
        run: expiry::turn,
        arity: 3,
        access: Access::Delete,
        fast: true,
        keys: Keys::First,
        summary: c"Frees a window's expired slices; a primary sends it to its replicas",
        complexity: c"O(slices)",
        params: &[Param::KEY, Param::integer(c"unix-ms")],
    },
    Command {
        name: c"bf.scandump",
        run: chunks::scandump,
        arity: 3,
        access: Access::Read,
        fast: false,
        keys: Keys::First,
        summary: c"Gives the next chunk of a filter",
        complexity: c"O(bytes of the chunk)",
        params: &[Param::KEY, CURSOR],
    },
    Command {
        name: c"bf.loadchunk",
        run: chunks::loadchunk,
        arity: 4,
        access: Access::Write,
        fast: false,
        keys: Keys::First,
        summary: c"Takes the next chunk of a filter",
        complexity: c"O(bytes of the chunk)",
        params: &[Param::KEY, CURSOR, Param::string(c"data")],
    },
];
