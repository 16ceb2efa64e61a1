//! The dumps of a table that are under way, and which records each has sent.
//!
//! A dump sends a record once, and later refers to it by number. The loader counts *distinct*
//! records, so the dump must recognise one that it has sent even if the table has since freed it and
//! stored it again. It keeps a fingerprint of each sent record that is freed.
//!
//! All this only saves bytes. A dump that loses its state goes on with chunks that stand alone.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::entry::Fields;
use crate::numbering::Numbering;

/// These bound what abandoned dumps leave behind.
const MOST_DUMPS: usize = 8;
const MOST_FREED: usize = 1 << 16;

pub struct Dumps {
    /// No other table of this process has it, not even a copy.
    pub identity: u64,
    /// Each with its latest cursor, oldest first.
    open: Mutex<Vec<(u64, Sent)>>,
}

impl Default for Dumps {
    fn default() -> Self {
        static TABLES: AtomicU64 = AtomicU64::new(0);
        Self {
            identity: TABLES.fetch_add(1, Ordering::Relaxed),
            open: Mutex::default(),
        }
    }
}

impl Clone for Dumps {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Dumps {
    /// Hands over the state of the dump that has reached `cursor`.
    pub fn resume(&self, cursor: u64) -> Option<Sent> {
        let mut open = self.open();
        let index = open.iter().position(|dump| dump.0 == cursor)?;
        Some(open.remove(index).1)
    }

    pub fn suspend(&self, cursor: u64, sent: Sent) {
        let mut open = self.open();
        if open.len() == MOST_DUMPS {
            open.remove(0);
        }
        open.push((cursor, sent));
    }

    pub fn record_freed(&mut self, id: u32, fields: Fields<'_>) {
        let open = self.open.get_mut().unwrap_or_else(PoisonError::into_inner);
        open.retain_mut(|(_, sent)| {
            if let Some(number) = sent.numbering.forget(id) {
                let fingerprint = fingerprint(&sent.seed, fields.clone());
                sent.freed.insert(fingerprint, number);
            }
            sent.freed.len() <= MOST_FREED
        });
    }

    fn open(&self) -> MutexGuard<'_, Vec<(u64, Sent)>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The records that one dump has sent.
#[derive(Default)]
pub struct Sent {
    numbering: Numbering,
    freed: BTreeMap<[u64; 2], u32>,
    seed: RandomState,
}

impl Sent {
    pub fn len(&self) -> u32 {
        self.numbering.len()
    }

    /// The record's number if it has been sent. If not, it gets the next.
    #[inline]
    pub fn number<'a>(&mut self, id: u32, fields: impl FnOnce() -> Fields<'a>) -> Option<u32> {
        self.numbering.number_or(id, || {
            if self.freed.is_empty() {
                return None;
            }
            self.freed.remove(&fingerprint(&self.seed, fields()))
        })
    }
}

/// 128 bits of a keyed hash, so that users cannot make two records alike.
fn fingerprint(seed: &RandomState, fields: Fields<'_>) -> [u64; 2] {
    let mut hasher = seed.build_hasher();
    fields.for_each(|field| field.hash(&mut hasher));
    [0, 1].map(|half| {
        hasher.write_u8(half);
        hasher.finish()
    })
}
