//! The commands that describe a filter: `CF.INFO` and `CF.DEBUG`.

use bloomrange_base::{Result, Value};
use bloomrange_host::{Args, Context};
use bloomrange_sketches::cuckoo::{Filter, Report};

use crate::filters::{self, Figure, reply_fields};

pub fn info(context: &mut Context, mut args: Args) -> Result {
    let ([name], is_full) = (args.required(), args.keyword("FULL"));
    args.end()?;
    let key = context.read(name);
    let filter = filters::open_existing::<Filter>(&key)?;
    let (report, count) = (filter.report(), |count| Figure::Count(Some(count)));
    let layout = if filter.is_classic() {
        c"classic"
    } else {
        c"nested"
    };
    let fields = [
        (c"Size", count(filter.memory() + report.deferred_bytes)),
        (c"Number of buckets", count(report.buckets)),
        (c"Number of filters", count(report.tables)),
        (c"Number of items inserted", count(report.items)),
        (c"Number of items deleted", count(report.deletes)),
        (c"Bucket size", count(report.bucket_size)),
        (c"Expansion rate", count(report.expansion)),
        (c"Max iterations", count(report.max_iterations)),
    ];
    if !is_full {
        reply_fields(context, &fields);
        return Ok(());
    }
    let (asked, estimated) = filter.error_rates();
    let further = [
        (c"Capacity", count(report.capacity)),
        (c"Layout", Figure::Word(layout)),
        (
            c"Error rate",
            asked.map_or(Figure::Count(None), Figure::Rate),
        ),
        (c"Estimated error rate", Figure::Rate(estimated)),
    ];
    reply_fields(context, &Vec::from_iter(fields.into_iter().chain(further)));
    Ok(())
}

pub fn debug(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let Report {
        buckets,
        tables,
        items,
        deletes,
        bucket_size,
        expansion,
        max_iterations,
        ..
    } = filters::open_existing::<Filter>(&context.read(name))?.report();
    let line = format!(
        "bktsize:{bucket_size} buckets:{buckets} items:{items} deletes:{deletes} \
         filters:{tables} max_iterations:{max_iterations} expansion:{expansion}"
    );
    context.reply_bytes(line.as_bytes());
    Ok(())
}
