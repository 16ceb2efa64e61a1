//! What the caller chooses about an import.

use bloomrange_iptable::Range;
use encoding_rs::Encoding;

use crate::columns::Columns;

/// The default reads a file as it is, and refuses one that is damaged.
#[derive(Default)]
pub struct Options {
    /// One of [`format_names`](crate::format_names), for text without a header.
    pub format: Option<String>,
    pub columns: Option<Columns>,
    /// The only fields to keep, in this order.
    pub fields: Option<Vec<String>>,
    /// The language of MaxMind's place names. English stands in where it has none.
    pub language: Option<String>,
    /// The encoding of text that is not UTF-8 and has no byte-order mark.
    pub encoding: Option<&'static Encoding>,
    /// Ranges to cut out of the rows.
    pub exclude: Vec<Range>,
    /// The expiry, in Unix milliseconds, of rows that have none of their own.
    pub default_expiry: Option<u64>,
    /// Names and values that end every record, in place of a row's own fields of those names.
    pub extra_fields: Vec<(String, String)>,
    /// Of a repeated range keep the row that expires last, instead of the last row.
    pub keep_longest_lived: bool,
    /// Leave out the rows that cannot be read, instead of failing.
    pub skip_bad_rows: bool,
    /// Take the whole rows of a file that is cut short or empty, instead of failing.
    pub allow_truncated: bool,
}

impl Options {
    pub(crate) fn language(&self) -> &str {
        self.language.as_deref().unwrap_or("en")
    }
}
