//! Keywords and numbers in command arguments.

use std::ops::RangeInclusive;

pub trait Word: AsRef<[u8]> {
    /// Whether this is the keyword, in any letter case.
    fn is(&self, keyword: &str) -> bool {
        self.as_ref().eq_ignore_ascii_case(keyword.as_bytes())
    }

    fn integer(&self) -> Option<i64> {
        str::from_utf8(self.as_ref()).ok()?.parse().ok()
    }

    /// A whole number in the range.
    fn within<N: TryFrom<i64> + PartialOrd>(&self, range: RangeInclusive<N>) -> Option<N> {
        N::try_from(self.integer()?)
            .ok()
            .filter(|number| range.contains(number))
    }

    /// Any float but NaN.
    fn float(&self) -> Option<f64> {
        let number: f64 = str::from_utf8(self.as_ref()).ok()?.parse().ok()?;
        (!number.is_nan()).then_some(number)
    }
}

impl<T: AsRef<[u8]> + ?Sized> Word for T {}
