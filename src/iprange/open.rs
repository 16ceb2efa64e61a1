//! The table in an open key.

use std::sync::LazyLock;

use bloomrange_base::Result;
use bloomrange_host::{Arg, Call, Context, Key, KeyMut};
use bloomrange_iptable::{Stored, Table};

const UNFINISHED: &str =
    "ERR the table is still being loaded: send its remaining chunks, or delete the key";

/// `None` for a missing key.
#[inline(always)]
pub fn table<'a>(key: &'a Key<'_>) -> Result<Option<&'a Table>> {
    let table = |stored: &'a Stored| stored.table().ok_or_else(|| UNFINISHED.into());
    key.get::<Stored>()?.map(table).transpose()
}

/// `None` for a missing key.
#[inline(always)]
pub fn table_mut<'a>(key: &'a mut KeyMut<'_>) -> Result<Option<&'a mut Table>> {
    let table = |stored: &'a mut Stored| stored.table_mut().ok_or_else(|| UNFINISHED.into());
    key.get_mut::<Stored>()?.map(table).transpose()
}

/// The time for a read. Where nothing expires, any time will do, and the clock is not asked.
#[inline(always)]
pub fn now_for(call: &Call, table: &Table) -> u64 {
    if table.has_expiries() { call.now() } else { 0 }
}

/// Lends the key's table, and the time for it. A missing key reads as an empty table.
#[inline(always)]
pub fn with_table<R>(
    context: &Context,
    name: &Arg,
    read: impl FnOnce(&Table, u64) -> R,
) -> Result<R> {
    static EMPTY: LazyLock<Table> = LazyLock::new(Table::default);
    let key = context.read(name);
    let table = table(&key)?.unwrap_or_else(|| &EMPTY);
    Ok(read(table, now_for(context, table)))
}
