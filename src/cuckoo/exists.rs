//! The commands that ask about items. A missing key holds none.

use std::thread::LocalKey;

use bloomrange_base::{Hints, Result};
use bloomrange_host::{Arg, Args, Call, Context};
use bloomrange_sketches::cuckoo::{Filter, Hint};

use crate::filters;
use crate::lookup::{Lookup, prefetch};

thread_local! {
    static HINTS: Hints<Hint> = const { Hints::empty() };
}

impl Lookup for Filter {
    type Hint = Hint;

    const HINTS: &LocalKey<Hints<Hint>> = &HINTS;
    const HINT_OF: fn(&Self) -> Option<Hint> = Self::hint;
    const PREFETCH: fn(Hint, &[u8]) = Hint::prefetch;

    #[inline]
    fn look_up(&self, _call: &Call, items: &[Arg], found: &mut [bool]) {
        self.contains(items, found);
    }
}

pub fn count(context: &mut Context, mut args: Args) -> Result {
    let ([name], items) = (args.required(), args.rest());
    let leave_hint = prefetch::<Filter>(name, items);
    let key = context.read(name);
    let filter = filters::open::<Filter>(&key)?.inspect(|filter| leave_hint(filter));
    context.reply_integer(filter.map_or(0, |filter| filter.count(items[0].bytes())));
    Ok(())
}
