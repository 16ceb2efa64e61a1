//! Looking at a whole table: `SCAN`, `CARD` and `INFO`.

use bloomrange_base::Result;
use bloomrange_host::{Args, Context};
use bloomrange_iptable::{Entry, Range, Table};

use super::lookup::reply_record;
use super::syntax::{SCAN_START, Scan};
use super::value::{now_for, table};

/// Whatever `COUNT` says, a page ends after a few milliseconds' work. Passing an expired range
/// costs 1, and so does each string in the reply and each 64 bytes.
const PAGE_BUDGET: usize = 60_000;

pub fn scan(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let args = args.rest();
    let scan = Scan::parse(args)?;
    let key = context.read(name);
    let table = table(&key)?;
    let (entries, next) = table
        .map(|found| page(found, &scan, now_for(context, table)))
        .unwrap_or_default();
    context.reply_array(2);
    context.reply_bytes(
        next.map(Range::text)
            .as_ref()
            .map_or(SCAN_START, AsRef::as_ref),
    );
    context.reply_array(entries.len());
    entries
        .iter()
        .for_each(|entry| reply_record(context, entry));
    Ok(())
}

/// The page, and the last range visited if any are left.
fn page<'a>(table: &'a Table, scan: &Scan, now: u64) -> (Vec<Entry<'a>>, Option<Range>) {
    let (mut page, mut cost, mut last) = (Vec::new(), 0, None);
    for entry in table.entries_after(scan.after) {
        if page.len() == scan.count || cost >= PAGE_BUDGET {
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
    let key = context.read(name);
    context.reply_integer(table(&key)?.map_or(0, |table| table.counts(context.now()).live()));
    Ok(())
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
