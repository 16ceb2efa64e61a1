//! Every `IPRANGE.*` command, as the server is told of it.

use std::ffi::CStr;

use bloomrange_host::{Access, Command, Entry, Keys, Param, commands};

use super::{chunks, inspect, lookup, remove, set};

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
const FRAMING: Param = Param::one_of(
    c"framing",
    &[
        Param::flag(c"LINES"),
        Param::integer(c"bytes").after(c"WIDTH"),
    ],
);
const EXPIRY: Param = Param::one_of(
    c"expiry",
    &[
        Param::integer(c"seconds").after(c"EX"),
        Param::integer(c"milliseconds").after(c"PX"),
        Param::integer(c"unix-time-seconds").after(c"EXAT"),
        Param::integer(c"unix-time-milliseconds").after(c"PXAT"),
        Param::flag(c"KEEPTTL"),
    ],
)
.optional();

pub const COMMANDS: &[Entry] = commands![
    Command {
        name: c"iprange.set",
        run: set::set,
        arity: -3,
        access: Access::Write,
        fast: true,
        keys: Keys::First,
        summary: c"Stores a range with its fields, and optionally an expiry.",
        complexity: ONE_SEARCH,
        params: &[
            Param::KEY,
            RANGE,
            Param::one_of(c"condition", &[Param::flag(c"NX"), Param::flag(c"XX")]).optional(),
            EXPIRY,
            Param::flag(c"GT").optional(),
            Param::flag(c"CH").optional(),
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
        name: c"iprange.getin",
        run: lookup::getin,
        arity: -4,
        access: Access::Read,
        fast: true,
        keys: Keys::Counted,
        summary: c"Returns an address's record in each of several tables.",
        complexity: c"O(D log N) for each table",
        params: &[
            ADDRESS,
            Param::integer(c"numkeys"),
            Param::KEY.repeated(),
            FIELDS
        ],
    },
    Command {
        name: c"iprange.bulkget",
        run: lookup::bulkget,
        arity: -4,
        access: Access::Read,
        fast: false,
        keys: Keys::First,
        summary: c"Returns a line of values for each of many addresses in one argument.",
        complexity: c"O(D log N) for each address",
        params: &[Param::KEY, FRAMING, Param::string(c"payload"), FIELDS],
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
        run: remove::del,
        arity: -3,
        access: Access::Delete,
        fast: true,
        keys: Keys::First,
        summary: c"Removes ranges, or all that lie inside them. The last takes the key with it.",
        complexity: c"O(D log N) for each range, and with WITHIN O(1) more for each one removed",
        params: &[
            Param::KEY,
            Param::flag(c"WITHIN").optional(),
            RANGE.repeated()
        ],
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
            RANGE.after(c"WITHIN").optional(),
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
