//! Where every reader puts its rows. The rules that hold for all formats are here.

use std::cmp::Reverse;
use std::fmt::Display;
use std::mem::take;
use std::sync::LazyLock;

use anyhow::Result;
use bloomrange_iptable::{Built, Family, Range, RecordId};

use super::bounds::{Span, narrowed};
use super::records::Records;
use super::{Options, Report};
use crate::show::{counted, listed};

/// The last address before `::ffff:0:0/96`. Files of IPv6 numbers reach it, and a number between
/// IPv4 and this is a slip in a file of IPv4.
const LEAST_SIGN_OF_IPV6: u128 = 0xfffe_ffff_ffff;

/// Addresses that are not on the internet, which some blocklists hold on purpose.
static PRIVATE: LazyLock<[(&str, Range); 9]> = LazyLock::new(|| {
    [
        "10.0.0.0/8",
        "100.64.0.0/10",
        "127.0.0.0/8",
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.168.0.0/16",
        "::1/128",
        "fc00::/7",
        "fe80::/10",
    ]
    .map(|text| (text, text.parse().expect("these are valid ranges")))
});

#[derive(Clone, Copy)]
pub struct Entry {
    pub range: Range,
    pub record: RecordId,
    pub expires_at: Option<u64>,
}

/// A row of bare numbers, small enough for its family to be open.
struct Undecided {
    first: u64,
    last: u64,
    record: RecordId,
    line: u64,
}

#[derive(Default)]
struct File {
    name: String,
    has_rows: bool,
    /// The layouts already reported for it.
    layouts: Vec<String>,
    numbers_are_ipv6: bool,
    undecided: Vec<Undecided>,
    /// It is a blocklist, where private ranges are worth a note.
    is_list: bool,
}

pub struct Rows<'a> {
    pub records: Records,
    pub report: Report,
    default_expiry: Option<u64>,
    exclude: &'a [Range],
    /// Rows that overlap or touch an excluded range, since two may be cut to the same range.
    to_cut: Vec<Entry>,
    private: [bool; 9],
    file: File,
}

impl<'a> Rows<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        Ok(Self {
            records: Records::new(options)?,
            default_expiry: options.default_expiry,
            report: Report::default(),
            exclude: &options.exclude,
            to_cut: Vec::new(),
            private: Default::default(),
            file: File::default(),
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

    pub fn mark_as_list(&mut self) {
        self.file.is_list = true;
    }

    /// Notes that the file is not empty. Ranges pushed without a line may be an earlier file's.
    pub fn count_row(&mut self) {
        self.file.has_rows = true;
    }

    pub fn skip_row(&mut self, span: Option<Span>, reason: &'static str) {
        self.count_row();
        self.report.skip(reason);
        if let Some(Span::Decimals(range)) = span {
            self.weigh_numbers(range);
        }
    }

    pub fn bad_row(&mut self, line: u64, cause: impl Display) {
        self.count_row();
        self.report.bad_row(&self.file.name, line, cause);
    }

    pub fn cut_short(&mut self, sign: impl Display) {
        self.doubt(format!("{}: the file is cut short: {sign}", self.file.name));
    }

    pub fn doubt(&mut self, doubt: String) {
        self.count_row();
        self.report.truncations.push(doubt);
    }

    pub fn expect_rows(&mut self, stated: u64, found: u64) {
        if found < stated {
            let stated = counted(stated, "row");
            self.cut_short(format!("it says that it has {stated}, and has {found}"));
        }
    }

    #[inline]
    pub fn push(&mut self, span: Span, record: RecordId, line: u64) {
        self.count_row();
        match span {
            Span::Decimals(range) if !self.weigh_numbers(range) => {
                self.file.undecided.push(Undecided {
                    first: range.first_bits() as u64,
                    last: range.last_bits() as u64,
                    record,
                    line,
                });
            }
            Span::Addresses(range) | Span::Decimals(range) => self.push_range(range, record),
        }
    }

    #[inline]
    pub fn push_range(&mut self, range: Range, record: RecordId) {
        self.push_entry(Entry {
            range,
            record,
            expires_at: None,
        });
    }

    #[inline]
    pub fn push_entry(&mut self, entry: Entry) {
        if self.exclude.iter().any(|&hole| touches(hole, entry.range)) {
            self.to_cut.push(entry);
        } else {
            self.add(entry, self.file.is_list);
        }
    }

    /// Whether the file's numbers are now known to be IPv6.
    #[inline]
    fn weigh_numbers(&mut self, range: Range) -> bool {
        let is_mapped = range.family() == Family::V4;
        if !self.file.numbers_are_ipv6 && (is_mapped || range.last_bits() >= LEAST_SIGN_OF_IPV6) {
            self.file.numbers_are_ipv6 = true;
            self.settle_numbers();
        }
        self.file.numbers_are_ipv6
    }

    fn settle_numbers(&mut self) {
        let undecided = take(&mut self.file.undecided);
        if self.file.numbers_are_ipv6 && !undecided.is_empty() {
            let (name, rows) = (&self.file.name, counted(undecided.len() as u64, "row"));
            self.report.notes.push(format!(
                "{name} has numbers of IPv6, so its first {rows} of small numbers became IPv6 too"
            ));
        }
        for row in undecided {
            let wide = Range::v6(row.first.into(), row.last.into()).ok();
            let range = match self.file.numbers_are_ipv6 {
                true => wide,
                false => wide.and_then(narrowed),
            };
            match range {
                Some(range) => self.push_range(range, row.record),
                None => self.bad_row(
                    row.line,
                    format!("{} is above the highest IPv4 address", row.last),
                ),
            }
        }
    }

    pub fn end_file(&mut self) {
        self.settle_numbers();
        if !self.file.has_rows {
            self.doubt(format!("{}: the file is empty of rows", self.file.name));
        }
        let File { name, layouts, .. } = take(&mut self.file);
        if !layouts.is_empty() {
            self.report.layouts.push((name, layouts.join("; ")));
        }
    }

    #[inline]
    fn add(&mut self, entry: Entry, is_listed: bool) {
        if is_listed {
            for (seen, (_, private)) in self.private.iter_mut().zip(&*PRIVATE) {
                *seen |= private.overlaps(entry.range);
            }
        }
        let builder = &mut self.records.builder;
        let added = builder.add(
            entry.range,
            entry.record,
            entry.expires_at.or(self.default_expiry),
        );
        added.expect("an expiry is checked where it is read");
    }

    pub fn finish(mut self) -> Result<(Built, Report)> {
        // The last of equal pieces stays, and it should be from the row that answered: the narrowest.
        let mut to_cut = take(&mut self.to_cut);
        to_cut.sort_by_key(|entry| Reverse(entry.range.last_bits() - entry.range.first_bits()));
        for entry in to_cut {
            let cut = |pieces: Vec<Range>, &hole| {
                let pieces = pieces.into_iter();
                pieces.flat_map(|piece| without(piece, hole)).collect()
            };
            let pieces = self.exclude.iter().fold(vec![entry.range], cut);
            if pieces.is_empty() {
                self.report.skip("inside --exclude");
            }
            let is_listed = self.records.builder.fields(entry.record).next().is_none();
            for range in pieces {
                self.add(Entry { range, ..entry }, is_listed);
            }
        }
        let held = PRIVATE.iter().zip(self.private).filter(|(_, seen)| *seen);
        let held: Vec<_> = held.map(|((text, _), _)| text).collect();
        if let Some(first) = held.first() {
            self.report.notes.push(format!(
                "the list holds private addresses, in {}; to keep your own network out of it, \
                 add --exclude {first}",
                listed(&held)
            ));
        }
        if self.report.bad_rows == 0 && self.report.truncations.is_empty() {
            self.records.check_wanted()?;
        }
        Ok((self.records.builder.finish()?, self.report))
    }
}

fn touches(a: Range, b: Range) -> bool {
    a.family() == b.family()
        && a.first_bits() <= b.last_bits().saturating_add(1)
        && b.first_bits() <= a.last_bits().saturating_add(1)
}

/// The parts of `range` below and above `hole`.
fn without(range: Range, hole: Range) -> Vec<Range> {
    if !range.overlaps(hole) {
        return vec![range];
    }
    let below = Some(range.first_bits()).zip(hole.first_bits().checked_sub(1));
    let above = hole.last_bits().checked_add(1).zip(Some(range.last_bits()));
    let parts = below
        .into_iter()
        .chain(above)
        .filter(|(first, last)| first <= last);
    let parts =
        parts.filter_map(|(first, last)| Range::from_bits(range.family(), first, last).ok());
    // A piece of an IPv6 range that falls inside ::ffff:0:0/96 must not turn into IPv4.
    parts
        .filter(|part| part.family() == range.family())
        .collect()
}
