//! Turning rows, in any order, into the chunks of a table, without building the table.

use std::collections::BTreeSet;
use std::sync::Arc;

use bloomrange_base::Chunk;
use foldhash::{HashMap, HashSet};

use crate::address::Family;
use crate::chunk::{Item, snapshot};
use crate::limits::{CLIENT, MAX_DEPTH, NAMES, WriteError, check_record, checked_expiry};
use crate::pool::Pool;
use crate::range::Range;
use crate::record::Field;
use crate::run::{NEVER, Row};
use crate::stacker::Stacker;
use crate::tally::Counts;
use crate::varint;

/// A record in one [`Builder`]. Equal records have equal ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId(u32);

/// Collects ranges for `IPRANGE.LOADCHUNK`, under the limits that bind clients.
///
/// ```
/// use bloomrange_iptable::Builder;
///
/// let mut builder = Builder::new();
/// let record = builder.record(&[(b"country", b"NA")])?;
/// builder.add("192.0.2.0/24".parse()?, record, None)?;
/// let built = builder.finish()?;
/// for chunk in built.chunks() {
///     // IPRANGE.LOADCHUNK key chunk.cursor chunk.data
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct Builder {
    /// Names and values in turn, each after its length.
    records: Vec<Arc<[u8]>>,
    ids: HashMap<Arc<[u8]>, RecordId>,
    ranges: Vec<Added>,
    scratch: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Added {
    range: Range,
    record: RecordId,
    expiry: u64,
}

impl Builder {
    pub fn new() -> Self {
        Self::default()
    }

    /// Interns a record, which may have no fields. Costs one hash of its bytes if it is known.
    pub fn record(&mut self, fields: &[Field<'_>]) -> Result<RecordId, WriteError> {
        self.scratch.clear();
        for (name, value) in fields {
            varint::put_bytes(&mut self.scratch, name);
            varint::put_bytes(&mut self.scratch, value);
        }
        if let Some(&id) = self.ids.get(self.scratch.as_slice()) {
            return Ok(id);
        }
        check_record(fields, &CLIENT)?;
        if self.records.len() == Pool::MAX_LEN {
            return Err(WriteError::TooManyRecords);
        }
        let id = RecordId(self.records.len() as u32);
        self.ids.insert(
            self.records
                .push_mut(self.scratch.as_slice().into())
                .clone(),
            id,
        );
        Ok(id)
    }

    /// The fields of a record of this builder.
    pub fn fields(&self, record: RecordId) -> impl Iterator<Item = Field<'_>> + Clone {
        unpack(&self.records[record.0 as usize])
    }

    /// Adds a range, with an expiry in Unix milliseconds. Of a repeated range, the last stays.
    pub fn add(
        &mut self,
        range: Range,
        record: RecordId,
        expires_at: Option<u64>,
    ) -> Result<(), WriteError> {
        self.ranges.push(Added {
            range,
            record,
            expiry: checked_expiry(expires_at)?,
        });
        Ok(())
    }

    /// Sorts the ranges, which takes one pass if they came in order, and checks their depth and
    /// the number of field names.
    pub fn finish(self) -> Result<Built, WriteError> {
        let Self {
            records,
            mut ranges,
            ..
        } = self;
        ranges.sort_by_key(|added| added.range);
        let mut summary = Summary::default();
        ranges.dedup_by(|later, kept| {
            let repeated = later.range == kept.range;
            if repeated {
                summary.repeated += 1;
                summary.replaced +=
                    u64::from((later.record, later.expiry) != (kept.record, kept.expiry));
                *kept = *later;
            }
            repeated
        });

        let (mut stacker, mut names) = (Stacker::default(), HashSet::default());
        let mut used = vec![false; records.len()];
        for &Added {
            range,
            record,
            expiry,
        } in &ranges
        {
            if stacker.place(range) >= MAX_DEPTH {
                return Err(WriteError::TooDeep {
                    range,
                    limit: MAX_DEPTH,
                });
            }
            match range.family() {
                Family::V4 => summary.counts.ipv4 += 1,
                Family::V6 => summary.counts.ipv6 += 1,
            }
            summary.counts.expiring += u64::from(expiry != NEVER);
            if !std::mem::replace(&mut used[record.0 as usize], true) {
                summary.records += 1;
                names.extend(unpack(&records[record.0 as usize]).map(|(name, _)| name));
            }
        }
        NAMES
            .check(names.len(), &CLIENT)
            .map_err(WriteError::TooManyNames)?;
        summary.field_names = names.into_iter().map(<[u8]>::to_vec).collect();
        Ok(Built {
            records,
            ranges,
            summary,
        })
    }
}

/// What a [`Built`] holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Every range counts as unexpired.
    pub counts: Counts,
    /// Distinct records that some range uses.
    pub records: u64,
    pub field_names: BTreeSet<Vec<u8>>,
    /// Ranges that were dropped because the same range came again.
    pub repeated: u64,
    /// Those of `repeated` that had other fields or another expiry.
    pub replaced: u64,
}

/// Sorted ranges that a server will accept.
pub struct Built {
    records: Vec<Arc<[u8]>>,
    ranges: Vec<Added>,
    summary: Summary,
}

impl Built {
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Each range in order, with its expiry and its fields.
    pub fn rows(
        &self,
    ) -> impl ExactSizeIterator<Item = (Range, Option<u64>, impl Iterator<Item = Field<'_>> + Clone)>
    {
        self.ranges.iter().map(|added| {
            let expires_at = Some(added.expiry).filter(|&expiry| expiry != NEVER);
            let fields = unpack(&self.records[added.record.0 as usize]);
            (added.range, expires_at, fields)
        })
    }

    /// The chunks to load, in order, each made when it is asked for and at most 1 MiB. There are
    /// none if there are no ranges. The first makes the key, and the last makes it a table.
    pub fn chunks(&self) -> impl Iterator<Item = Chunk> {
        let item = |added: &Added| -> Item {
            let row = Row {
                first: added.range.first_bits(),
                last: added.range.last_bits(),
                value: added.record.0,
                expiry: added.expiry,
            };
            (added.range.family(), row)
        };
        snapshot(
            self.ranges.iter().map(item),
            |id| unpack(&self.records[id as usize]),
            None,
        )
    }
}

fn unpack(mut record: &[u8]) -> impl Iterator<Item = Field<'_>> + Clone {
    std::iter::from_fn(move || {
        Some((
            varint::take_bytes(&mut record)?,
            varint::take_bytes(&mut record)?,
        ))
    })
}
