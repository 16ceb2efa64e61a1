//! Counting ranges, expired or not, without visiting them.

use crate::run::NEVER;
use crate::timeline::Timeline;

/// A table's ranges as of some time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Unexpired.
    pub ipv4: u64,
    /// Unexpired.
    pub ipv6: u64,
    /// Unexpired, with an expiry.
    pub expiring: u64,
    /// Expired and still stored.
    pub expired: u64,
}

impl Counts {
    pub(crate) fn new([v4, v6]: &[Tally; 2], now: u64) -> Self {
        let [v4_expired, v6_expired] = [v4, v6].map(|tally| tally.expiries.count_through(now));
        let expired = v4_expired + v6_expired;
        Self {
            ipv4: v4.stored - v4_expired,
            ipv6: v6.stored - v6_expired,
            expiring: v4.expiries.len() + v6.expiries.len() - expired,
            expired,
        }
    }

    pub fn live(&self) -> u64 {
        self.ipv4 + self.ipv6
    }
}

/// The stored ranges of one family.
#[derive(Clone, Default)]
pub struct Tally {
    pub stored: u64,
    pub expiries: Timeline,
}

impl Tally {
    #[inline]
    pub fn add(&mut self, expiry: u64) {
        self.stored += 1;
        if expiry != NEVER {
            self.expiries.add(expiry);
        }
    }

    /// Many at once cost less than one at a time.
    pub fn remove(&mut self, expiries: &mut [u64]) {
        self.stored -= expiries.len() as u64;
        expiries.sort_unstable();
        let expiring = expiries.partition_point(|&expiry| expiry != NEVER);
        self.expiries.remove(&expiries[..expiring]);
    }
}
