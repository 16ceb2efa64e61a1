//! The commands that describe a filter: `BF.CARD`, `BF.INFO` and `BF.DEBUG`.

use std::ffi::CStr;

use bloomrange_base::{Result, Value, Word};
use bloomrange_bloom::{Filter, LinkReport};
use bloomrange_host::{Args, Context};

use super::open;
use crate::filters::{Figure, reply_fields, reply_figure};

pub fn card(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let key = context.read(name);
    let filter = open::filter(&key)?;
    context.reply_integer(filter.map_or(0, |filter| {
        filter.counts(open::now_for(context, filter)).items
    }));
    Ok(())
}

pub fn info(context: &mut Context, mut args: Args) -> Result {
    let ([name], field) = (args.required(), args.next());
    args.end()?;
    let key = context.read(name);
    let filter = open::existing_filter(&key)?;
    let now = open::now_for(context, filter);
    let (counts, spec) = (filter.counts(now), filter.spec());
    let fields = [
        (c"Capacity", Some(counts.capacity)),
        (c"Size", Some(filter.memory())),
        (c"Number of filters", Some(counts.links as u64)),
        (c"Number of items inserted", Some(counts.items)),
        (
            c"Expansion rate",
            spec.scaling.then_some(spec.expansion.into()),
        ),
    ]
    .map(|(label, count)| (label, Figure::Count(count)));

    match field {
        None => reply_fields(context, &fields),
        Some(word) if word.is("FULL") => {
            let all: Vec<_> = fields
                .into_iter()
                .chain(further_fields(filter, now))
                .collect();
            reply_fields(context, &all);
        }
        Some(word) => {
            let keywords = ["CAPACITY", "SIZE", "FILTERS", "ITEMS", "EXPANSION"];
            let (_, field) = (keywords.into_iter().zip(fields))
                .find(|(keyword, _)| word.is(keyword))
                .ok_or("Invalid information value")?;
            if context.speaks_resp3() {
                reply_fields(context, &[field]);
            } else {
                context.reply_array(1);
                reply_figure(context, &field.1);
            }
        }
    }
    Ok(())
}

fn further_fields(filter: &Filter, now: u64) -> [(&'static CStr, Figure); 6] {
    let (report, span) = (filter.report(now), filter.span());
    [
        (
            c"Layout",
            Figure::Word(if filter.is_classic() {
                c"classic"
            } else {
                c"blocked"
            }),
        ),
        (c"Error rate", Figure::Rate(filter.spec().error_rate)),
        (
            c"Estimated error rate",
            Figure::Rate(report.present_error_rate()),
        ),
        (
            c"Window",
            Figure::Count(span.map(|span| span.seconds.into())),
        ),
        (
            c"Slices",
            Figure::Count(span.map(|span| span.slices.into())),
        ),
        (c"Next growth size", Figure::Count(report.next_growth)),
    ]
}

pub fn debug(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let key = context.read(name);
    let filter = open::existing_filter(&key)?;
    let now = open::now_for(context, filter);
    let links = filter.report(now).links;
    context.reply_array(1 + links.len());
    context.reply_bytes(format!("size:{}", filter.counts(now).items).as_bytes());
    for LinkReport {
        bytes,
        bits,
        hashes,
        hash_width,
        capacity,
        items,
        error_rate,
        ..
    } in links
    {
        let line = format!(
            "bytes:{bytes} bits:{bits} hashes:{hashes} hashwidth:{hash_width} \
             capacity:{capacity} size:{items} ratio:{}",
            six_digits(error_rate)
        );
        context.reply_bytes(line.as_bytes());
    }
    Ok(())
}

/// A rate as C's `%g` prints it.
fn six_digits(rate: f64) -> String {
    let rounded = format!("{rate:.5e}");
    let (digits, exponent) = rounded.split_once("e-").unwrap_or((&rounded, "0"));
    match exponent.parse().unwrap_or(0) {
        0..=4_u16 => rounded.parse().unwrap_or(rate).to_string(),
        exponent => format!(
            "{}e-{exponent:02}",
            digits.trim_end_matches('0').trim_end_matches('.')
        ),
    }
}
