//! `[WITHIN] range [range ...]`

use bloomrange_base::{Args, Limit, Result, Word};

use super::words::range;
use crate::range::Range;

pub struct Del {
    /// Whether to remove what lies inside the ranges, and not just the ranges themselves.
    pub within: bool,
    pub ranges: Vec<Range>,
}

impl Del {
    pub fn parse(mut args: Args<impl Word>, limit: &impl Limit) -> Result<Self> {
        let within = args.keyword("WITHIN");
        if args.rest().is_empty() {
            return Err("ERR WITHIN takes at least one range".into());
        }
        let ranges = args.map(|word| range(word, limit)).collect::<Result<_>>()?;
        Ok(Self { within, ranges })
    }
}
