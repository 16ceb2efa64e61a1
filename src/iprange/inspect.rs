//! Looking at a whole table: `SCAN`, `CARD` and `INFO`.

use bloomrange_base::Result;
use bloomrange_host::{Args, Context};
use bloomrange_iptable::syntax::{SCAN_START, Scan};
use bloomrange_iptable::{Entry, Range};

use super::open::{table, with_table};
use super::reply;

/// Whatever `COUNT` says, a page ends after a few milliseconds' work. Passing an expired range
/// costs 1, and so does each string in the reply and each 64 bytes.
const PAGE_BUDGET: usize = 60_000;

pub fn scan(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let Scan {
        after,
        within,
        count,
    } = Scan::parse(args)?;
    with_table(context, name, |table, now| {
        let (entries, next) = match within {
            Some(within) => page(table.entries_within(within, after), count, now),
            None => page(table.entries_after(after), count, now),
        };
        context.reply_array(2);
        let cursor = next.map(Range::text);
        context.reply_bytes(cursor.as_ref().map_or(SCAN_START, AsRef::as_ref));
        context.reply_array(entries.len());
        entries
            .iter()
            .for_each(|entry| reply::record(context, entry));
    })
}

/// The page, and the last range visited if any are left.
fn page<'a>(
    entries: impl Iterator<Item = Entry<'a>>,
    count: usize,
    now: u64,
) -> (Vec<Entry<'a>>, Option<Range>) {
    let (mut page, mut cost, mut last) = (Vec::new(), 0, None);
    for entry in entries {
        if page.len() == count || cost >= PAGE_BUDGET {
            return (page, last);
        }
        last = Some(entry.range);
        cost += 1;
        if entry.is_live(now) {
            let fields = entry
                .fields
                .clone()
                .map(|(name, value)| 2 + (name.len() + value.len()) / 64);
            cost += 3 + fields.sum::<usize>();
            page.push(entry);
        }
    }
    (page, None)
}

pub fn card(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    with_table(context, name, |table, now| {
        context.reply_integer(table.counts(now).live())
    })
}

pub fn info(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let key = context.read(name);
    let table = table(&key)?.ok_or("ERR no such key")?;
    let counts = table.counts(context.now());
    let numbers = [
        ("ranges", counts.live()),
        ("ipv4-ranges", counts.ipv4),
        ("ipv6-ranges", counts.ipv6),
        ("expiring-ranges", counts.expiring),
        ("expired-ranges", counts.expired),
        ("records", table.distinct_records() as u64),
        ("memory", table.memory() as u64),
    ];
    context.reply_map(numbers.len() + 1);
    for (label, number) in numbers {
        context.reply_bytes(label.as_bytes());
        context.reply_integer(number);
    }
    let names = table.field_names();
    context.reply_bytes(b"fields");
    context.reply_array(names.len());
    names.into_iter().for_each(|name| context.reply_bytes(name));
    Ok(())
}
