//! Many items in one argument: `BF.BULKADD` and `BF.BULKEXISTS`.

use std::ops::ControlFlow;

use bloomrange_base::Result;
use bloomrange_bloom::syntax::{BATCH, Bulk};
use bloomrange_bloom::{Added, Filter, When};
use bloomrange_host::{Arg, Args, Change, Context, Part, Replay, Write};

use super::add::add_to;
use super::answers::Answers;
use super::open;

/// Asking whether there are replicas costs about as much as spelling out so many items for them.
const WORTH_ASKING: usize = 256;

pub fn bulk_add(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let bulk = Bulk::parse(args)?;
    let mut answers = Answers::new(bulk.payload.items, bulk.is_text);
    let add = |filter: &mut Filter, when, write: &Write| {
        add_all(&bulk, filter, when, write, &mut answers)
    };
    match add_to(context, name, &bulk.options, add)? {
        None => context.reply_nil(),
        Some(Added {
            error: Some(error),
            taken,
            ..
        }) => {
            return Err(format!("ERR {error} after {taken} items").into());
        }
        Some(_) => context.reply_bytes(answers.bytes()),
    }
    Ok(())
}

fn add_all(
    bulk: &Bulk<Arg>,
    filter: &mut Filter,
    when: When,
    write: &Write,
    answers: &mut Answers,
) -> (Change, Added) {
    // A classic filter's replica may be running RedisBloom, which has no bulk calls.
    let goes_by_madd =
        filter.is_classic() && (bulk.payload.items < WORTH_ASKING || write.has_followers());
    let (mut change, mut total, mut present) = (Change::none(), Added::default(), [false; BATCH]);
    bulk.payload.for_each_batch(|items| {
        let added = filter.add(
            items,
            when,
            &write.limit::<Filter>(),
            &mut present[..items.len()],
        );
        let present = &present[..added.taken];
        answers.push(present, |present| !present);
        if goes_by_madd && added.changed {
            let new = (items.iter().zip(present))
                .filter_map(|(&item, present)| (!present).then_some(item));
            let parts = [Part::Items(&Vec::from_iter(new))];
            change = write.change(c"bf.add", Replay::Command(c"BF.MADD", &parts));
        }
        total = std::mem::take(&mut total).and(added);
        match total.error {
            Some(_) => ControlFlow::Break(()),
            None => ControlFlow::Continue(()),
        }
    });
    if total.changed && !goes_by_madd {
        let payload = match total.error {
            Some(_) => Part::Bytes(bulk.payload.first(total.taken)),
            None => Part::Args(bulk.payload_arg),
        };
        let parts = [
            Part::Bytes(b"AT"),
            Part::Integer(when.at),
            Part::Args(bulk.framing),
            payload,
        ];
        let parts = if filter.span().is_some() {
            &parts
        } else {
            &parts[2..]
        };
        change = write.change(c"bf.add", Replay::Command(c"BF.BULKADD", parts));
    }
    (change, total)
}

pub fn bulk_exists(context: &mut Context, mut args: Args) -> Result {
    let [name] = args.required();
    let Bulk {
        options,
        is_text,
        payload,
        ..
    } = Bulk::parse(args)?;
    if options.at.is_some() {
        return Err("ERR AT is only for adding".into());
    }
    let key = context.read(name);
    let filter = open::filter(&key)?.map(|filter| (filter, open::now_for(context, filter)));
    if filter.is_none() && options.no_create {
        return Err(open::NOT_FOUND.into());
    }
    let (mut answers, mut found) = (Answers::new(payload.items, is_text), [false; BATCH]);
    payload.for_each_batch(|items| {
        let found = &mut found[..items.len()];
        if let Some((filter, now)) = filter {
            filter.contains(items, now, found);
        }
        answers.push(found, |found| found);
        ControlFlow::Continue(())
    });
    context.reply_bytes(answers.bytes());
    Ok(())
}
