//! Every `IPRANGE.*` command, as the server is told of it.

use std::ffi::CStr;

use bloomrange_host::{Access, Command, Entry, Keys, Param, commands};

use super::{chunks, inspect, lookup, write};

const ONE_SEARCH: &CStr = c"O(D log N), for N ranges that nest D deep";

const ADDRESS: Param = Param::string(c"address");
const RANGE: Param = Param::string(c"range");
const FIELDS: Param = Param::string(c"field")
    .after(c"FIELDS")
    .optional()
    .repeated();
const RECORD: Param = Param::block(
    c"record",
    &[Param::string(c"field"), Param::string(c"value")],
)
.after(c"FIELDS")
.optional()
.repeated();
const EXPIRY: Param = Param::one_of(
    c"expiry",
    &[
        Param::integer(c"seconds").after(c"EX"),
        Param::integer(c"milliseconds").after(c"PX"),
        Param::integer(c"unix-time-seconds").after(c"EXAT"),
        Param::integer(c"unix-time-milliseconds").after(c"PXAT"),
    ],
)
.optional();

pub const COMMANDS: &[Entry] = commands![
    Command {
        name: c"iprange.set",
        run: write::set,
        arity: -3,
        access: Access::Write,
        fast: true,
        keys: Keys::First,
        summary: c"Stores a range with its fields, and optionally an expiry.",
        complexity: ONE_SEARCH,
        params: &[
            Param::KEY,
            RANGE,
            Param::flag(c"NX").optional(),
            EXPIRY,
            Param::flag(c"GT").optional(),
            RECORD,
        ],
    },
    Command {
        name: c"iprange.get",
        run: lookup::get,
        arity: -3,
        access: Access::Read,
        fast: true,
        keys: Keys::First,
        summary: c"Returns the record of the narrowest range that holds an address.",
        complexity: ONE_SEARCH,
        params: &[Param::KEY, ADDRESS, FIELDS],
    },
    Command {
        name: c"iprange.mget",
        run: lookup::mget,
        arity: -3,
        access: Access::Read,
        fast: true,
        keys: Keys::First,
        summary: c"Returns the record for each of several addresses.",
        complexity: c"O(D log N) for each address",
        params: &[Param::KEY, ADDRESS.repeated(), FIELDS],
    },
    Command {
        name: c"iprange.exists",
        run: lookup::exists,
        arity: 3,
        access: Access::Read,
        fast: true,
        keys: Keys::First,
        summary: c"Tells whether any range holds an address.",
        complexity: ONE_SEARCH,
        params: &[Param::KEY, ADDRESS],
    },
    Command {
        name: c"iprange.matches",
        run: lookup::matches,
        arity: 3,
        access: Access::Read,
        fast: true,
        keys: Keys::First,
        summary: c"Returns the record of every range that holds an address, narrowest first.",
        complexity: ONE_SEARCH,
        params: &[Param::KEY, ADDRESS],
    },
    Command {
        name: c"iprange.del",
        run: write::del,
        arity: -3,
        access: Access::Delete,
        fast: true,
        keys: Keys::First,
        summary: c"Removes ranges, and the key with the last of them.",
        complexity: c"O(D log N) for each range",
        params: &[Param::KEY, RANGE.repeated()],
    },
    Command {
        name: c"iprange.scan",
        run: inspect::scan,
        arity: -3,
        access: Access::Read,
        fast: false,
        keys: Keys::First,
        summary: c"Iterates over the records in address order.",
        complexity: c"O(D log N), and O(log D) for each record",
        params: &[
            Param::KEY,
            Param::string(c"cursor"),
            Param::integer(c"count").after(c"COUNT").optional(),
        ],
    },
    Command {
        name: c"iprange.card",
        run: inspect::card,
        arity: 2,
        access: Access::Read,
        fast: true,
        keys: Keys::First,
        summary: c"Returns the number of unexpired ranges.",
        complexity: c"O(log N)",
        params: &[Param::KEY],
    },
    Command {
        name: c"iprange.info",
        run: inspect::info,
        arity: 2,
        access: Access::Read,
        fast: false,
        keys: Keys::First,
        summary: c"Returns a table's counts, memory and field names.",
        complexity: c"O(log N), and O(F log F) for F field names",
        params: &[Param::KEY],
    },
    Command {
        name: c"iprange.scandump",
        run: chunks::scandump,
        arity: 3,
        access: Access::Read,
        fast: false,
        keys: Keys::First,
        summary: c"Returns the next chunk of a table.",
        complexity: c"O(C) for a chunk of C bytes",
        params: &[Param::KEY, Param::integer(c"cursor")],
    },
    Command {
        name: c"iprange.loadchunk",
        run: chunks::loadchunk,
        arity: 4,
        access: Access::Write,
        fast: false,
        keys: Keys::First,
        summary: c"Loads the next chunk of a table.",
        complexity: c"O(C) for a chunk of C bytes",
        params: &[
            Param::KEY,
            Param::integer(c"cursor"),
            Param::string(c"data"),
        ],
    },
];
