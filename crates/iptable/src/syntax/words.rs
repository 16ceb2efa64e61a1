//! Single arguments, and the errors for them.

use bloomrange_base::{Error, Limit, Result, Word, quoted};

use crate::address::Address;
use crate::parse::Spelling;
use crate::parse_error::ParseError;
use crate::range::Range;

#[inline(always)]
pub fn address(word: &impl Word) -> Result<Address> {
    let text = word.as_ref();
    Address::parse(text, Spelling::Lookup).map_err(|cause| invalid_address(text, cause).into())
}

#[cold]
pub fn invalid_address(text: &[u8], cause: ParseError) -> String {
    format!("ERR invalid address {}: {cause}", quoted(text))
}

#[inline]
pub fn range(word: &impl Word, limit: &impl Limit) -> Result<Range> {
    let text = word.as_ref();
    match Range::parse(text, Spelling::Command) {
        Err(ParseError::PrefixOnMapped) if !limit.binds() => Range::parse(text, Spelling::Replayed),
        parsed => parsed,
    }
    .map_err(|cause| format!("ERR invalid range {}: {cause}", quoted(text)).into())
}

#[cold]
pub fn unknown_option(word: &impl Word, expected: &str) -> Error {
    let word = quoted(word.as_ref());
    format!("ERR unknown option {word}: expected {expected}").into()
}
