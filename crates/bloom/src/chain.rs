//! A chain of links. When the newest is full, a larger one is added.

use bloomrange_base::{Defragmenter, Limit};

use crate::batch::{self, GROUP, Links};
use crate::error::{Error, Result, ensure};
use crate::link::{Link, Plan};
use crate::sizing::{Sizing, admit};
use crate::spec::Growth;

pub struct Chain<L> {
    /// Oldest first, and never empty.
    pub links: Box<[Link<L>]>,
    pub growth: Growth,
}

/// How far a batch of adds got.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Added {
    /// So many items, from the first on, are in the filter.
    pub taken: usize,
    pub changed: bool,
    /// The links that were added to make room.
    pub growths: u64,
    /// Why the next item was not taken.
    pub error: Option<Error>,
}

impl Added {
    /// This batch, and then that one.
    pub fn and(self, later: Self) -> Self {
        Self {
            taken: self.taken + later.taken,
            changed: self.changed || later.changed,
            growths: self.growths + later.growths,
            error: later.error,
        }
    }
}

impl<L: Sizing> Chain<L> {
    /// `held` is what the rest of the filter takes.
    pub fn new(capacity: u64, growth: Growth, held: u64, limit: &impl Limit) -> Result<Self> {
        let plan = L::first_link(capacity, growth)?;
        admit([&plan].into_iter(), held, limit)?;
        Ok(Self {
            links: Box::new([plan.build()?]),
            growth,
        })
    }

    /// The likeliest to hold an item come first.
    #[inline(always)]
    pub fn newest_first(&self) -> impl Links<'_, L> {
        self.links.iter().rev()
    }

    /// Adds the items in order, and sets `present` for those that this chain or `others` held.
    /// An item that only `others` hold is still added.
    pub fn add<'a>(
        &mut self,
        others: impl Links<'a, L>,
        items: &[impl AsRef<[u8]>],
        limit: &impl Limit,
        present: &mut [bool],
    ) -> Added {
        let mut added = Added::default();
        while added.taken < items.len() && added.error.is_none() {
            let group = added.taken..items.len().min(added.taken + GROUP);
            let Some((newest, older)) = self.links.split_last_mut() else {
                break;
            };
            let count_before = newest.items;
            let (items, present) = (&items[group.clone()], &mut present[group.clone()]);
            added.taken += batch::add(newest, older.iter().rev(), others.clone(), items, present);
            added.changed |= newest.items != count_before;
            if added.taken < group.end {
                added.error = self
                    .grow(others.clone().map(Link::memory).sum(), limit)
                    .err();
                added.growths += u64::from(added.error.is_none());
            }
        }
        added
    }

    pub fn next_link(&self) -> Result<Plan<L>> {
        ensure(self.growth.scaling, Error::Full)?;
        ensure(self.links.len() < L::MAX_LINKS as usize, Error::Exhausted)?;
        L::next_link(&self.links, self.growth)
    }

    #[cold]
    fn grow(&mut self, held_elsewhere: u64, limit: &impl Limit) -> Result<()> {
        let plan = self.next_link()?;
        admit([&plan].into_iter(), held_elsewhere + self.memory(), limit)?;
        let link = plan.build()?;
        self.links = std::mem::take(&mut self.links)
            .into_iter()
            .chain([link])
            .collect();
        Ok(())
    }

    pub fn items(&self) -> u64 {
        self.links.iter().map(|link| link.items).sum()
    }

    pub fn memory(&self) -> u64 {
        self.links.iter().map(Link::memory).sum()
    }

    /// The chain as it was created.
    pub fn emptied(&self) -> Result<Self> {
        let links = self.links.iter().take(1).map(|link| link.plan.build());
        Ok(Self {
            links: links.collect::<Result<_>>()?,
            growth: self.growth,
        })
    }

    pub fn try_clone(&self) -> Result<Self> {
        let links = self.links.iter().map(Link::try_clone);
        Ok(Self {
            links: links.collect::<Result<_>>()?,
            growth: self.growth,
        })
    }

    pub fn defragment(&mut self, defragmenter: &mut impl Defragmenter) {
        defragmenter.move_slice(&mut self.links);
        self.links
            .iter_mut()
            .for_each(|link| link.bits.defragment(defragmenter));
    }
}
