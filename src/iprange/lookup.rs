//! Looking addresses up: `GET`, `MGET`, `EXISTS` and `MATCHES`.

use bloomrange_base::Result;
use bloomrange_host::{Arg, Args, Context};
use bloomrange_iptable::{EXPIRES_AT_FIELD, Entry, RANGE_FIELD};

use super::syntax::{self, Lookup};
use super::value::{now_for, table};

pub fn get(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let args = args.rest();
    let lookup = Lookup::parse(args)?;
    let address = lookup.only_address()?;
    let key = context.read(name);
    let table = table(&key)?;
    let entry = table.and_then(|found| found.get(address, now_for(context, table)));
    reply_found(context, entry.as_ref(), lookup.fields);
    Ok(())
}

pub fn mget(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let args = args.rest();
    let lookup = Lookup::parse(args)?;
    let key = context.read(name);
    let table = table(&key)?;
    let now = now_for(context, table);
    context.reply_array(lookup.addresses.len());
    let answer = |entry: Option<Entry<'_>>| reply_found(context, entry.as_ref(), lookup.fields);
    let flush = |addresses: &mut Vec<_>| {
        match table {
            Some(table) => table.get_each(addresses, now, answer),
            None => addresses.iter().for_each(|_| answer(None)),
        }
        addresses.clear();
    };
    let mut addresses = Vec::with_capacity(lookup.addresses.len());
    for text in lookup.addresses {
        match syntax::address(text) {
            Ok(address) => addresses.push(address),
            Err(line) => {
                flush(&mut addresses);
                context.reply_error(&line);
            }
        }
    }
    flush(&mut addresses);
    Ok(())
}

pub fn exists(context: &mut Context, mut args: Args) -> Result {
    let [name, address] = args.required();
    let address = syntax::address(address)?;
    let key = context.read(name);
    let table = table(&key)?;
    context.reply_bool(
        table.is_some_and(|found| found.get(address, now_for(context, table)).is_some()),
    );
    Ok(())
}

pub fn matches(context: &mut Context, mut args: Args) -> Result {
    let [name, address] = args.required();
    let address = syntax::address(address)?;
    let key = context.read(name);
    let table = table(&key)?;
    let entries = table.map(|found| found.matches(address, now_for(context, table)));
    context.reply_array(entries.as_ref().map_or(0, ExactSizeIterator::len));
    entries
        .into_iter()
        .flatten()
        .for_each(|entry| reply_record(context, &entry));
    Ok(())
}

#[inline]
fn reply_found(context: &Context, entry: Option<&Entry<'_>>, names: Option<&[Arg]>) {
    let Some(entry) = entry else {
        return context.reply_nil();
    };
    let Some(names) = names else {
        return reply_record(context, entry);
    };
    context.reply_array(names.len());
    let mut find = entry.fields.finder();
    for name in names.iter().map(Arg::bytes) {
        if name == RANGE_FIELD.as_bytes() {
            context.reply_bytes(entry.range.text().as_bytes());
        } else if let Some(time) = entry.expires_at
            && name == EXPIRES_AT_FIELD.as_bytes()
        {
            reply_time(context, time);
        } else if let Some(value) = find(name) {
            context.reply_bytes(value);
        } else {
            context.reply_nil();
        }
    }
}

pub fn reply_record(context: &Context, entry: &Entry<'_>) {
    context.reply_map(1 + usize::from(entry.expires_at.is_some()) + entry.fields.clone().count());
    context.reply_bytes(RANGE_FIELD.as_bytes());
    context.reply_bytes(entry.range.text().as_bytes());
    if let Some(time) = entry.expires_at {
        context.reply_bytes(EXPIRES_AT_FIELD.as_bytes());
        reply_time(context, time);
    }
    for (name, value) in entry.fields.clone() {
        context.reply_bytes(name);
        context.reply_bytes(value);
    }
}

/// As text, like every other value, so that clients can read a record as a map of strings.
fn reply_time(context: &Context, time: u64) {
    context.reply_bytes(itoa::Buffer::new().format(time).as_bytes());
}
