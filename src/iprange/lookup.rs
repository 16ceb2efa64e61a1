//! Looking addresses up: `GET`, `GETIN`, `MGET`, `BULKGET`, `EXISTS` and `MATCHES`.
//!
//! A search waits for memory, so each command begins it as early as it can, and meanwhile reads the
//! clock and the names after `FIELDS`.

use bloomrange_base::{Error, Result, Word};
use bloomrange_host::{Args, Context};
use bloomrange_iptable::Table;
use bloomrange_iptable::syntax::{self, Addresses};
use smallvec::SmallVec;

use super::open::{now_for, table, with_table};
use super::reply;

/// Something for each key of a `GETIN`.
type ByKey<T> = SmallVec<[T; 8]>;

pub fn get(context: &mut Context, mut args: Args) -> Result {
    let [name, word] = args.required();
    let address = syntax::address(word);
    let address = address.map_err(|error| {
        if word.is("FIELDS") {
            Error::Arity
        } else {
            error
        }
    })?;
    let key = context.read(name);
    let Some(table) = table(&key)? else {
        return syntax::fields(args).map(|_| context.reply_nil());
    };
    let search = table.search(address);
    let mut selection = table.select(syntax::fields(args)?);
    reply::found(
        context,
        search.finish(now_for(context, table)),
        &mut selection,
    );
    Ok(())
}

pub fn getin(context: &mut Context, mut args: Args) -> Result {
    let [address] = args.required();
    let (address, names) = (syntax::address(address)?, syntax::keys(&mut args)?);
    let keys: ByKey<_> = names.iter().map(|name| context.read(name)).collect();
    let mut searches = ByKey::new();
    for key in &keys {
        searches.push(table(key)?.map(|table| (table, table.search(address))));
    }
    let fields: SmallVec<[_; 8]> = syntax::fields(args)?.iter().map(AsRef::as_ref).collect();
    let now = context.now();
    context.reply_array(keys.len());
    for search in &searches {
        match search.and_then(|(table, search)| Some((table, search.finish(now)?))) {
            Some((table, entry)) => reply::found(context, Some(entry), &mut table.select(&fields)),
            None => context.reply_nil(),
        }
    }
    Ok(())
}

pub fn mget(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let Addresses { valid, invalid } = Addresses::parse(&mut args)?;
    let fields = syntax::fields(args)?;
    with_table(context, name, |table, now| {
        let (mut selection, mut done) = (table.select(fields), 0);
        context.reply_array(valid.len() + invalid.len());
        for bad in invalid.iter().map(Some).chain([None]) {
            let before = bad.map_or(valid.len(), |bad| bad.1);
            table.get_each(&valid[done..before], now, |entry| {
                reply::found(context, entry, &mut selection);
            });
            done = before;
            if let Some(&(word, _, cause)) = bad {
                context.reply_error(&syntax::invalid_address(word.bytes(), cause));
            }
        }
    })
}

pub fn bulkget(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let (framing, payload) = (syntax::framing(&mut args)?, args.value()?.bytes());
    let fields = syntax::fields(args)?;
    let lines = with_table(context, name, |table, now| {
        table.get_bulk(framing, payload, fields, now)
    })?;
    context.reply_bytes(&lines.map_err(Error::because)?);
    Ok(())
}

pub fn exists(context: &mut Context, mut args: Args) -> Result {
    let [name, address] = args.required();
    let address = syntax::address(address)?;
    let key = context.read(name);
    let finds = |table: &Table| table.search(address).finds(now_for(context, table));
    context.reply_bool(table(&key)?.is_some_and(finds));
    Ok(())
}

pub fn matches(context: &mut Context, mut args: Args) -> Result {
    let [name, address] = args.required();
    let address = syntax::address(address)?;
    with_table(context, name, |table, now| {
        let entries = table.matches(address, now);
        context.reply_array(entries.len());
        entries.for_each(|entry| reply::record(context, &entry));
    })
}
