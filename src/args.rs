//! Keywords and numbers in command arguments.

pub trait Word: AsRef<[u8]> {
    /// Whether this is the keyword, in any letter case.
    fn is(&self, keyword: &str) -> bool {
        self.as_ref().eq_ignore_ascii_case(keyword.as_bytes())
    }

    fn integer(&self) -> Option<i64> {
        str::from_utf8(self.as_ref()).ok()?.parse().ok()
    }

    /// Any float but NaN.
    fn float(&self) -> Option<f64> {
        let number: f64 = str::from_utf8(self.as_ref()).ok()?.parse().ok()?;
        (!number.is_nan()).then_some(number)
    }
}

impl<T: AsRef<[u8]> + ?Sized> Word for T {}
