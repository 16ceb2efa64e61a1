//! The table of `CF.*` commands.

use std::ffi::CStr;

use bloomrange_host::{Access, Command, Entry, Keys, Param, commands};
use bloomrange_sketches::cuckoo::Filter;

use super::{add, chunks, create, delete, exists, info};
use crate::lookup;

const PER_ITEM: &CStr = c"O(tables) for each item";
const ITEM: Param = Param::string(c"item");
const CURSOR: Param = Param::integer(c"cursor");
const ERROR: Param = Param::double(c"rate").after(c"ERROR").optional();
const CLASSIC: Param = Param::flag(c"CLASSIC").optional();
const INSERT: &[Param] = &[
    Param::KEY,
    Param::integer(c"capacity").after(c"CAPACITY").optional(),
    ERROR,
    CLASSIC,
    Param::flag(c"NOCREATE").optional(),
    ITEM.after(c"ITEMS").repeated(),
];

pub const COMMANDS: &[Entry] = commands![
    Command {
        name: c"cf.reserve",
        run: create::reserve,
        arity: -3,
        access: Access::Write,
        fast: true,
        keys: Keys::First,
        summary: c"Creates an empty cuckoo filter",
        complexity: c"O(1)",
        params: &[
            Param::KEY,
            Param::integer(c"capacity"),
            ERROR,
            Param::integer(c"expansion").after(c"EXPANSION").optional(),
            Param::integer(c"slots").after(c"BUCKETSIZE").optional(),
            Param::integer(c"evictions")
                .after(c"MAXITERATIONS")
                .optional(),
            CLASSIC
        ],
    },
    Command {
        name: c"cf.add",
        run: add::add::<false>,
        arity: 3,
        access: Access::Write,
        fast: true,
        keys: Keys::First,
        summary: c"Adds a copy of an item, and creates the filter if need be",
        complexity: PER_ITEM,
        params: &[Param::KEY, ITEM],
    },
    Command {
        name: c"cf.addnx",
        run: add::add::<true>,
        arity: 3,
        access: Access::Write,
        fast: true,
        keys: Keys::First,
        summary: c"Adds an item unless it exists, and creates the filter if need be",
        complexity: PER_ITEM,
        params: &[Param::KEY, ITEM],
    },
    Command {
        name: c"cf.insert",
        run: add::insert::<false>,
        arity: -4,
        access: Access::Write,
        fast: false,
        keys: Keys::First,
        summary: c"Adds a copy of each item, with options for creating the filter",
        complexity: PER_ITEM,
        params: INSERT,
    },
    Command {
        name: c"cf.insertnx",
        run: add::insert::<true>,
        arity: -4,
        access: Access::Write,
        fast: false,
        keys: Keys::First,
        summary: c"Adds the items that do not exist, with options for creating the filter",
        complexity: PER_ITEM,
        params: INSERT,
    },
    Command {
        name: c"cf.exists",
        run: lookup::exists::<Filter>,
        arity: 3,
        access: Access::Read,
        fast: true,
        keys: Keys::First,
        summary: c"Says whether an item may be in the filter",
        complexity: PER_ITEM,
        params: &[Param::KEY, ITEM],
    },
    Command {
        name: c"cf.mexists",
        run: lookup::mexists::<Filter>,
        arity: -3,
        access: Access::Read,
        fast: false,
        keys: Keys::First,
        summary: c"Says for each item whether it may be in the filter",
        complexity: PER_ITEM,
        params: &[Param::KEY, ITEM.repeated()],
    },
    Command {
        name: c"cf.count",
        run: exists::count,
        arity: 3,
        access: Access::Read,
        fast: true,
        keys: Keys::First,
        summary: c"Returns the most copies of an item that the filter may hold",
        complexity: PER_ITEM,
        params: &[Param::KEY, ITEM],
    },
    Command {
        name: c"cf.del",
        run: delete::del,
        arity: 3,
        access: Access::Delete,
        fast: true,
        keys: Keys::First,
        summary: c"Deletes one copy of an item that was added",
        complexity: PER_ITEM,
        params: &[Param::KEY, ITEM],
    },
    Command {
        name: c"cf.compact",
        run: delete::compact,
        arity: 2,
        access: Access::Delete,
        fast: false,
        keys: Keys::First,
        summary: c"Moves items to older tables, and frees the tables that this empties",
        complexity: c"O(1), or O(size) in the classic layout",
        params: &[Param::KEY],
    },
    Command {
        name: c"cf.info",
        run: info::info,
        arity: -2,
        access: Access::Read,
        fast: true,
        keys: Keys::First,
        summary: c"Describes a filter",
        complexity: c"O(tables)",
        params: &[Param::KEY, Param::flag(c"FULL").optional()],
    },
    Command {
        name: c"cf.debug",
        run: info::debug,
        arity: 2,
        access: Access::Read,
        fast: true,
        keys: Keys::First,
        summary: c"Describes a filter in one line",
        complexity: c"O(tables)",
        params: &[Param::KEY],
    },
    Command {
        name: c"cf.scandump",
        run: chunks::scandump,
        arity: 3,
        access: Access::Read,
        fast: false,
        keys: Keys::First,
        summary: c"Returns the next chunk of a filter",
        complexity: c"O(size of the chunk)",
        params: &[Param::KEY, CURSOR],
    },
    Command {
        name: c"cf.loadchunk",
        run: chunks::loadchunk,
        arity: 4,
        access: Access::Write,
        fast: false,
        keys: Keys::First,
        summary: c"Takes the next chunk of a filter",
        complexity: c"O(size of the chunk)",
        params: &[Param::KEY, CURSOR, Param::string(c"data")],
    },
];
