//! The cursors of `SCAN` and of chunks.

use bloomrange_base::{Args, Error, Result, Word, quoted};

use super::words::{range, unknown_option};
use crate::limits::CLIENT;
use crate::parse::Spelling;
use crate::range::Range;

const DEFAULT_COUNT: usize = 10;

/// The cursor that starts and ends a scan. Any other is the last range visited, as text.
pub const SCAN_START: &[u8] = b"0";

/// `cursor [WITHIN range] [COUNT n]`, with the options in any order.
pub struct Scan {
    pub after: Option<Range>,
    pub within: Option<Range>,
    pub count: usize,
}

impl Scan {
    pub fn parse(mut args: Args<impl Word>) -> Result<Self> {
        let [cursor] = args.required();
        let (mut within, mut count) = (None, None);
        while let Some(option) = args.next() {
            let is_repeated = if option.is("COUNT") {
                let given = args.next().and_then(|word| word.within(1..=usize::MAX));
                count
                    .replace(given.ok_or("ERR COUNT takes one positive integer")?)
                    .is_some()
            } else if option.is("WITHIN") {
                let given = args.next().ok_or("ERR WITHIN takes one range")?;
                within.replace(range(given, &CLIENT)?).is_some()
            } else {
                return Err(unknown_option(option, "WITHIN or COUNT"));
            };
            if is_repeated {
                return Err("ERR WITHIN and COUNT may each be given once".into());
            }
        }
        let after = match cursor.as_ref() {
            SCAN_START => None,
            text => match Range::parse(text, Spelling::Command) {
                Ok(range) if range.text().as_bytes() == text => Some(range),
                _ => return Err(invalid_cursor(cursor)),
            },
        };
        Ok(Self {
            after,
            within,
            count: count.unwrap_or(DEFAULT_COUNT),
        })
    }
}

pub fn chunk_cursor(word: &impl Word) -> Result<u64> {
    word.within(0..=u64::MAX)
        .ok_or_else(|| invalid_cursor(word))
}

fn invalid_cursor(word: &impl Word) -> Error {
    format!("ERR invalid cursor {}", quoted(word.as_ref())).into()
}
