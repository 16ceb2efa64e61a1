//! What reading found, besides the ranges.

use std::collections::BTreeMap;
use std::fmt::Display;

use anyhow::{Result, ensure};

use crate::options::Options;
use crate::show::counted;

/// How many bad rows are shown one by one.
const LISTED_BAD_ROWS: usize = 20;

#[derive(Default)]
pub struct Report {
    /// Each file, and how it was read.
    pub layouts: Vec<(String, String)>,
    /// Rows left out on purpose, by reason.
    pub skipped: BTreeMap<&'static str, u64>,
    pub bad_rows: u64,
    listed: Vec<String>,
    /// Signs that the input is not whole.
    pub truncations: Vec<String>,
    /// What the user may want to know or change.
    pub notes: Vec<String>,
}

impl Report {
    pub(crate) fn skip(&mut self, reason: &'static str, rows: u64) {
        if rows > 0 {
            *self.skipped.entry(reason).or_default() += rows;
        }
    }

    pub(crate) fn skip_titles(&mut self, lines: u64) {
        self.skip("of titles above the data", lines);
    }

    pub(crate) fn bad_row(&mut self, file: &str, line: u64, cause: impl Display) {
        self.bad_rows += 1;
        if self.listed.len() < LISTED_BAD_ROWS {
            self.listed.push(format!("{file}:{line}: {cause}"));
        }
    }

    /// Refuses input that is cut short or has bad rows, unless the options accept it.
    pub(crate) fn check(&self, options: &Options) -> Result<()> {
        ensure!(
            self.truncations.is_empty() || options.allow_truncated,
            "{}\nNothing was changed. Fetch it again, or import it anyway with --allow-truncated",
            self.truncations.join("\n")
        );
        ensure!(
            self.bad_rows == 0 || options.skip_bad_rows,
            "{} cannot be read:\n{}\nNothing was changed. Mend the file, or add --skip-bad-rows",
            counted(self.bad_rows, "row"),
            self.list_bad_rows()
        );
        Ok(())
    }

    /// The first bad rows, a line each, and a count of the rest.
    pub fn list_bad_rows(&self) -> String {
        let list = self.listed.join("\n");
        match self.bad_rows - self.listed.len() as u64 {
            0 => list,
            more => format!("{list}\n... and {more} more"),
        }
    }
}
