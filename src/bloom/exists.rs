//! The commands that ask about items.

use std::slice;
use std::thread::LocalKey;

use bloomrange_base::{Hints, Result};
use bloomrange_bloom::{Filter, Hint};
use bloomrange_host::{Arg, Args, Call, Context};

use super::open;
use crate::lookup::Lookup;

thread_local! {
    static HINTS: Hints<Hint> = const { Hints::empty() };
}

impl Lookup for Filter {
    type Hint = Hint;

    const HINTS: &LocalKey<Hints<Hint>> = &HINTS;
    const HINT_OF: fn(&Self) -> Option<Hint> = Self::hint;
    const PREFETCH: fn(Hint, &[u8]) = Hint::prefetch;

    #[inline]
    fn look_up(&self, call: &Call, items: &[Arg], found: &mut [bool]) {
        self.contains(items, open::now_for(call, self), found);
    }
}

pub fn exists_in(context: &mut Context, mut args: Args) -> Result {
    let ([item], names) = (args.required(), args.rest());
    let now = context.now();
    // One key of another type refuses the whole command, so no answer is sent before all are known.
    let holds = |filter: &Filter| {
        let mut found = [false];
        filter.contains(slice::from_ref(item), now, &mut found);
        found[0]
    };
    let answer = |name| Ok(open::filter(&context.read(name))?.map(holds));
    let answers = names.iter().map(answer).collect::<Result<Vec<_>>>()?;
    context.reply_array(answers.len());
    for answer in answers {
        answer.map_or_else(|| context.reply_nil(), |found| context.reply_bool(found));
    }
    Ok(())
}
