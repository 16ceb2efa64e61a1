//! Takes rows from the readers, through the rules in the files beside this one, to the builder.

use std::fmt::Display;
use std::mem::take;
use std::net::IpAddr;

use anyhow::{Context, Result, ensure};
use bloomrange_iptable::{Builder, Built, MAX_EXPIRY, Range, RecordId, WriteError};

use super::decimals::Decimals;
use super::entry::Entry;
use super::hosts::Hosts;
use super::private::PrivateRanges;
use super::records::Records;
use super::{exclude, repeats};
use crate::columns::Bounds;
use crate::memory;
use crate::options::Options;
use crate::report::Report;
use crate::show::counted;
use crate::text::notation::Span;
use crate::text::{Expiry, Row, now};

/// Memory is checked once in this many rows, which hides the cost of asking the system.
const ROWS_A_CHECK: usize = 8192;

/// What is known of the file being read.
#[derive(Default)]
struct File {
    name: String,
    has_rows: bool,
    /// The layouts already reported for it.
    layouts: Vec<String>,
    /// It is a blocklist, where private ranges are worth a note.
    is_list: bool,
    has_times_without_zone: bool,
    decimals: Decimals,
    hosts: Hosts,
    /// Its rows, where those of one range are to be joined.
    to_join: Option<Vec<Entry>>,
}

pub struct Rows<'a> {
    pub records: Records,
    pub report: Report,
    options: &'a Options,
    now: u64,
    /// Every row waits here if its fate depends on the others: with `--exclude` or `--merge`.
    waiting: Vec<Entry>,
    private: PrivateRanges,
    file: File,
    steps: usize,
}

impl<'a> Rows<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let expiry = options.default_expiry.unwrap_or(0);
        ensure!(expiry <= MAX_EXPIRY, WriteError::ExpiryTooLate);
        Ok(Self {
            records: Records::new(options)?,
            report: Report::default(),
            options,
            now: now(),
            waiting: Vec::new(),
            private: PrivateRanges::new(&options.exclude),
            file: File::default(),
            steps: 0,
        })
    }

    pub fn begin_file(&mut self, name: &str) {
        self.file = File::default();
        self.file.name = name.to_owned();
    }

    pub fn file(&self) -> &str {
        &self.file.name
    }

    /// Says how the file is being read.
    pub fn layout(&mut self, title: &str) {
        if !self.file.layouts.iter().any(|known| known == title) {
            self.file.layouts.push(title.to_owned());
        }
    }

    /// Says why the file is not read.
    pub fn pass_over_file(&mut self, reason: &str) {
        self.count_row();
        self.layout(&format!("passed over, {reason}"));
    }

    pub fn mark_as_list(&mut self) {
        self.file.is_list = true;
    }

    /// From here on, the file's rows of one range are joined, where otherwise the last would stay.
    pub fn join_repeats(&mut self) {
        self.file.to_join.get_or_insert_default();
    }

    /// Notes that the file is not empty. Ranges pushed without a line may be an earlier file's.
    pub fn count_row(&mut self) {
        self.file.has_rows = true;
    }

    /// To be called for each row that is read or moved.
    #[inline]
    pub fn check_memory(&mut self) -> Result<()> {
        self.steps += 1;
        if self.steps.is_multiple_of(ROWS_A_CHECK) {
            memory::check()?;
        }
        Ok(())
    }

    /// The numbers of a skipped row's `span` still show the family of the file's others.
    pub fn skip_row(&mut self, span: Option<Span>, reason: &'static str) {
        self.count_row();
        self.report.skip(reason, 1);
        if let Some(Span::Decimals(range)) = span {
            self.observe_decimals(range);
        }
    }

    pub fn bad_row(&mut self, line: u64, cause: impl Display) {
        self.count_row();
        self.report.bad_row(&self.file.name, line, cause);
    }

    pub fn cut_short(&mut self, sign: impl Display) {
        self.truncation(format!("{}: the file is cut short: {sign}", self.file.name));
    }

    pub fn stops_partway(&mut self, line: u64) {
        self.cut_short(format!("line {line} stops partway"));
    }

    pub fn truncation(&mut self, message: String) {
        self.count_row();
        self.report.truncations.push(message);
    }

    pub fn expect_rows(&mut self, stated: u64, found: u64) {
        if found < stated {
            let stated = counted(stated, "row");
            self.cut_short(format!("it says that it has {stated}, and has {found}"));
        }
    }

    /// The time in a row's cell of expiry, which may be empty.
    pub fn read_expiry(&mut self, cell: &[u8]) -> Result<Option<u64>, String> {
        if cell.is_empty() {
            return Ok(None);
        }
        let expiry = Expiry::parse(cell)?;
        self.file.has_times_without_zone |= expiry.lacks_zone;
        Ok(Some(expiry.at))
    }

    /// Looks for signs that a row whose bounds were not named by the user is a host.
    #[inline]
    pub fn observe_host(&mut self, bounds: Bounds, row: &impl Row, span: Span, record: RecordId) {
        let is_plain_list = self.file.is_list && matches!(bounds, Bounds::Range(_));
        if let (Some(host), false) = (self.observe_host_bits(bounds, row, span), is_plain_list) {
            self.file.hosts.observe(bounds, host, span.alone(), record);
        }
    }

    /// Counts a network that is not written by its first address, and returns the one written.
    #[inline]
    pub fn observe_host_bits(
        &mut self,
        bounds: Bounds,
        row: &impl Row,
        span: Span,
    ) -> Option<IpAddr> {
        let Span::Addresses(range) = span else {
            return None;
        };
        self.file
            .hosts
            .observe_bits(bounds, row.cell(bounds.first_column()), range)
    }

    /// Takes a row of the file. Its expiry is at most [`MAX_EXPIRY`].
    #[inline]
    pub fn push(&mut self, span: Span, record: RecordId, expires_at: Option<u64>, line: u64) {
        if expires_at.is_some_and(|time| time <= self.now) {
            return self.skip_row(Some(span), "past the time of expiry");
        }
        self.count_row();
        let (Span::Addresses(range) | Span::Decimals(range)) = span;
        let entry = Entry {
            range,
            record,
            expires_at,
        };
        if matches!(span, Span::Decimals(_)) && !self.observe_decimals(range) {
            self.file.decimals.hold(entry, line);
        } else {
            self.push_entry(entry);
        }
    }

    /// Takes a range that has no line or expiry of its own.
    #[inline]
    pub fn push_range(&mut self, range: Range, record: RecordId) {
        self.push_entry(Entry {
            range,
            record,
            expires_at: None,
        });
    }

    #[inline]
    fn push_entry(&mut self, mut entry: Entry) {
        entry.expires_at = entry.expires_at.or(self.options.default_expiry);
        if let Some(to_join) = &mut self.file.to_join {
            return to_join.push(entry);
        }
        if self.file.is_list {
            self.private.observe(entry.range);
        }
        if self.options.exclude.is_empty() && !self.options.keep_longest_lived {
            add(&mut self.records.builder, entry);
        } else {
            self.waiting.push(entry);
        }
    }

    /// Whether the file's numbers are now known to be IPv6.
    #[inline]
    fn observe_decimals(&mut self, range: Range) -> bool {
        let decimals = &mut self.file.decimals;
        decimals.observe(range);
        if decimals.are_ipv6 && decimals.waiting() > 0 {
            let (name, rows) = (&self.file.name, counted(decimals.waiting() as u64, "row"));
            self.report.notes.push(format!(
                "{name} has numbers of IPv6, so its first {rows} of small numbers became IPv6 too"
            ));
            let released = decimals.release();
            released.flatten().for_each(|entry| self.push_entry(entry));
        }
        self.file.decimals.are_ipv6
    }

    pub fn end_file(&mut self) -> Result<()> {
        let name = self.file.name.clone();
        self.file.hosts.check().with_context(|| name.clone())?;
        for released in self.file.decimals.release() {
            match released {
                Ok(entry) => self.push_entry(entry),
                Err((line, cause)) => self.bad_row(line, cause),
            }
            self.check_memory()?;
        }
        let mut to_join = self.file.to_join.take().unwrap_or_default();
        to_join.sort_by_key(|entry| entry.range);
        for rows in to_join.chunk_by(|a, b| a.range == b.range) {
            let entry = repeats::join(rows, &mut self.records).with_context(|| name.clone())?;
            self.report
                .skip("joined to another of the same range", rows.len() as u64 - 1);
            self.push_entry(entry);
            self.check_memory()?;
        }
        if !self.file.has_rows {
            self.truncation(format!("{name}: the file is empty of rows"));
        }
        let file = take(&mut self.file);
        self.report.notes.extend(file.hosts.note(&name));
        if file.has_times_without_zone {
            let note = format!("{name} has times without a zone, which were read as UTC");
            self.report.notes.push(note);
        }
        if !file.layouts.is_empty() {
            self.report.layouts.push((name, file.layouts.join("; ")));
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<(Built, Report)> {
        let (mut waiting, options) = (take(&mut self.waiting), self.options);
        if options.keep_longest_lived {
            // The builder keeps the last row of a range.
            waiting.sort_by_key(Entry::end_of_life);
        }
        let keep = |entry| {
            add(&mut self.records.builder, entry);
            self.check_memory()
        };
        if options.exclude.is_empty() {
            waiting.into_iter().try_for_each(keep)?;
        } else {
            let dropped = exclude::cut_out(&options.exclude, &waiting, keep)?;
            drop(waiting);
            self.report.skip("inside --exclude", dropped);
        }
        self.report.notes.extend(self.private.note());
        if self.report.bad_rows == 0 && self.report.truncations.is_empty() {
            self.records.check_wanted()?;
        }
        Ok((self.records.builder.finish()?, self.report))
    }
}

#[inline]
fn add(builder: &mut Builder, entry: Entry) {
    let added = builder.add(entry.range, entry.record, entry.expires_at);
    added.expect("an expiry is checked where it is read");
}
