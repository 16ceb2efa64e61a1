//! The `TDIGEST.*` commands that ask a digest.

use bloomrange_base::{Result, Value};
use bloomrange_host::{Arg, Args, Call, Context};
use bloomrange_sketches::Batch;
use bloomrange_sketches::t_digest::syntax::{self, MISSING};
use bloomrange_sketches::t_digest::{Summary, TDigest};

use super::stored::Stored;

/// Opens the key, and passes on the arguments after it.
#[inline]
fn ask(context: &Context, mut args: Args, reply: impl FnOnce(&TDigest, Args) -> Result) -> Result {
    let key = context.read(&args.required::<1>()[0]);
    reply(&key.get::<Stored>()?.ok_or(MISSING)?.0, args)
}

/// Replies with an answer for each argument after the key.
#[inline]
fn ask_each<Question: Copy, Answer>(
    context: &Context,
    args: Args,
    parse: impl Fn(&Arg) -> Result<Question>,
    answer: impl Fn(&Summary, Question) -> Answer,
    reply: impl Fn(&Call, Answer),
) -> Result {
    ask(context, args, |digest, args| {
        let mut questions = Batch::new();
        syntax::each(args.rest(), parse, &mut questions)?;
        let summary = digest.summary();
        context.reply_array(questions.len());
        (questions.iter()).for_each(|&question| reply(context, answer(summary, question)));
        Ok(())
    })
}

pub fn quantile(context: &mut Context, args: Args) -> Result {
    ask_each(
        context,
        args,
        syntax::quantile,
        Summary::quantile,
        Call::reply_double,
    )
}

pub fn cdf(context: &mut Context, args: Args) -> Result {
    ask_each(
        context,
        args,
        syntax::cdf_value,
        Summary::cdf,
        Call::reply_double,
    )
}

pub fn rank(context: &mut Context, args: Args) -> Result {
    ask_each(
        context,
        args,
        syntax::ranked_value,
        Summary::rank,
        Call::reply_signed,
    )
}

pub fn rev_rank(context: &mut Context, args: Args) -> Result {
    ask_each(
        context,
        args,
        syntax::ranked_value,
        Summary::reverse_rank,
        Call::reply_signed,
    )
}

pub fn by_rank(context: &mut Context, args: Args) -> Result {
    ask_each(
        context,
        args,
        syntax::rank,
        Summary::by_rank,
        Call::reply_double,
    )
}

pub fn by_rev_rank(context: &mut Context, args: Args) -> Result {
    ask_each(
        context,
        args,
        syntax::rank,
        Summary::by_reverse_rank,
        Call::reply_double,
    )
}

pub fn min(context: &mut Context, args: Args) -> Result {
    ask(context, args, |digest, _| {
        context.reply_double(digest.min());
        Ok(())
    })
}

pub fn max(context: &mut Context, args: Args) -> Result {
    ask(context, args, |digest, _| {
        context.reply_double(digest.max());
        Ok(())
    })
}

pub fn trimmed_mean(context: &mut Context, args: Args) -> Result {
    ask(context, args, |digest, mut args| {
        let [low, high] = args.required();
        let (low, high) = syntax::cuts(low, high)?;
        context.reply_double(digest.summary().trimmed_mean(low, high));
        Ok(())
    })
}

pub fn info(context: &mut Context, args: Args) -> Result {
    ask(context, args, |digest, _| {
        let info = digest.info();
        let fields = [
            (c"Compression", info.compression),
            (c"Capacity", info.capacity),
            (c"Merged nodes", info.merged_nodes),
            (c"Unmerged nodes", info.unmerged_nodes),
            (c"Merged weight", info.merged_weight),
            (c"Unmerged weight", info.unmerged_weight),
            (c"Observations", info.merged_weight + info.unmerged_weight),
            (c"Total compressions", info.compressions),
            (c"Memory usage", digest.memory()),
        ];
        context.reply_map(fields.len());
        for (name, number) in fields {
            context.reply_status(name);
            context.reply_integer(number);
        }
        Ok(())
    })
}
