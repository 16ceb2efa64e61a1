//! A command's arguments, with keywords and numbers read as Redis reads them.

use std::cell::Cell;
use std::ffi::CString;
use std::ops::RangeInclusive;

use crate::error::{Error, Result};

thread_local! {
    static IS_LOOSE: Cell<bool> = const { Cell::new(false) };
}

/// Lets [`Word::integer`] take a `+` and leading zeros during `work`.
pub fn with_loose_integers<R>(work: impl FnOnce() -> R) -> R {
    let before = IS_LOOSE.replace(true);
    let result = work();
    IS_LOOSE.set(before);
    result
}

/// One argument.
pub trait Word: AsRef<[u8]> {
    /// Whether this is the keyword, in any letter case.
    #[inline]
    fn is(&self, keyword: &str) -> bool {
        self.as_ref().eq_ignore_ascii_case(keyword.as_bytes())
    }

    /// Only the one way to write a number passes: no `+`, no leading zero and no `-0`.
    #[inline]
    fn integer(&self) -> Option<i64> {
        let text = self.as_ref();
        let is_plain = matches!(text, [b'0'] | [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..]);
        str::from_utf8(text)
            .ok()
            .filter(|_| is_plain || IS_LOOSE.get())?
            .parse()
            .ok()
    }

    /// A whole number in the range.
    #[inline]
    fn within<N: TryFrom<i64> + PartialOrd>(&self, range: RangeInclusive<N>) -> Option<N> {
        N::try_from(self.integer()?)
            .ok()
            .filter(|number| range.contains(number))
    }

    /// `+1`, `.5`, `0x10` and `inf` pass. `nan`, `1e999`, `1e-999` and a leading space do not.
    #[inline]
    fn float(&self) -> Option<f64> {
        let text = str::from_utf8(self.as_ref()).ok()?;
        match text.parse::<f64>() {
            Ok(number) if number.is_normal() => Some(number),
            _ => unusual_float(text),
        }
    }
}

impl<T: AsRef<[u8]> + ?Sized> Word for T {}

/// Leaves hexadecimal and the ends of the range to the function that the server uses.
fn unusual_float(text: &str) -> Option<f64> {
    if text == "0" {
        return Some(0.0);
    }
    let is_bare = text.bytes().next()?.is_ascii_graphic();
    let terminated = CString::new(text).ok().filter(|_| is_bare)?;
    let mut end = std::ptr::null_mut();
    // SAFETY: the text ends in NUL, and `end` is left pointing into it.
    let (number, is_all_read) = unsafe {
        *libc::__errno_location() = 0;
        (libc::strtod(terminated.as_ptr(), &mut end), *end == 0)
    };
    let is_out_of_range = std::io::Error::last_os_error().raw_os_error() == Some(libc::ERANGE)
        && (number == 0.0 || number.is_infinite());
    (is_all_read && !is_out_of_range && !number.is_nan()).then_some(number)
}

/// A cursor over the arguments after a command's name.
///
/// ```
/// # use bloomrange_base::{Args, Word};
/// let mut args = Args::new(&["bans", "count", "10", "a", "b"]);
/// let [key] = args.required();
/// let count = if args.keyword("COUNT") { args.value()?.integer() } else { None };
/// assert_eq!((*key, count, args.rest()), ("bans", Some(10), &["a", "b"][..]));
/// # Ok::<(), bloomrange_base::Error>(())
/// ```
pub struct Args<'a, T>(&'a [T]);

impl<'a, T: Word> Args<'a, T> {
    #[inline]
    pub fn new(words: &'a [T]) -> Self {
        Self(words)
    }

    /// The next arguments, which the arity in the command's table says are there.
    #[inline]
    pub fn required<const N: usize>(&mut self) -> &'a [T; N] {
        let (words, rest) = (self.0.split_first_chunk()).expect("the arity has been checked");
        self.0 = rest;
        words
    }

    /// Passes the next argument if it is this keyword.
    #[inline]
    pub fn keyword(&mut self, keyword: &str) -> bool {
        self.0.first().is_some_and(|word| word.is(keyword)) && self.next().is_some()
    }

    /// The argument that an option takes.
    #[inline]
    pub fn value(&mut self) -> Result<&'a T> {
        self.next().ok_or(Error::Arity)
    }

    /// The next `count` arguments, if there are so many.
    #[inline]
    pub fn counted(&mut self, count: usize) -> Option<&'a [T]> {
        self.0.split_off(..count)
    }

    /// The arguments that have not been read.
    #[inline]
    pub fn rest(&self) -> &'a [T] {
        self.0
    }

    /// Refuses any further argument.
    #[inline]
    pub fn end(&self) -> Result {
        self.0.first().map_or(Ok(()), |_| Err(Error::Arity))
    }
}

impl<T> Clone for Args<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<'a, T> Iterator for Args<'a, T> {
    type Item = &'a T;

    #[inline]
    fn next(&mut self) -> Option<&'a T> {
        self.0.split_off_first()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_integer_has_one_spelling() {
        for number in [0, 5, -5, 50, i64::MAX, i64::MIN] {
            assert_eq!(number.to_string().integer(), Some(number));
        }
        for text in ["+5", "05", "-0", "-05", "00", "", "-", " 5", "5 ", "5.0"] {
            assert_eq!(text.integer(), None, "{text:?}");
        }
        assert_eq!("9223372036854775808".integer(), None);
    }

    #[test]
    fn a_float_is_whatever_the_server_takes_for_one() {
        for (text, number) in [
            ("+1", 1.0),
            (".5", 0.5),
            ("0x10", 16.0),
            ("-inf", f64::NEG_INFINITY),
            ("1e-323", 1e-323),
            ("0.0", 0.0),
        ] {
            assert_eq!(text.float(), Some(number), "{text:?}");
        }
        for text in ["nan", "1e999", "1e-999", " 1", "1 ", "", "1\0", "x"] {
            assert_eq!(text.float(), None, "{text:?}");
        }
    }
}
