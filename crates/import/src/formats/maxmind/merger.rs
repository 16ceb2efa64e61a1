//! Joins neighbours with equal records, since MaxMind cuts each range into CIDRs.

use bloomrange_iptable::{Range, RecordId};

use crate::rows::Rows;

#[derive(Default)]
pub struct Merger {
    pending: Option<(Range, RecordId)>,
}

impl Merger {
    #[inline]
    pub fn push(&mut self, range: Range, record: RecordId, rows: &mut Rows) {
        if let Some((pending, same)) = &mut self.pending
            && *same == record
            && pending.family() == range.family()
            && pending.last_bits().checked_add(1) == Some(range.first_bits())
            && let Ok(joined) =
                Range::from_bits(range.family(), pending.first_bits(), range.last_bits())
        {
            *pending = joined;
        } else {
            self.flush(rows);
            self.pending = Some((range, record));
        }
    }

    pub fn flush(&mut self, rows: &mut Rows) {
        if let Some((range, record)) = self.pending.take() {
            rows.push_range(range, record);
        }
    }
}
