//! A filter that forgets: a ring of chains, one for each slice of time.
//!
//! Take `WINDOW 80 SLICES 8`, so that slice `n` is the ten seconds from `10 n`. At second 1,003:
//!
//! ```text
//! slice     91       92 93 94 95 96 97 98 99    100
//!           expired  <------- asked by every lookup ------->
//! ```
//!
//! 1. [`Window::turn`] drops slice 91, whose last item is now over 80 seconds old. Slice 92 stays,
//!    since an item from second 929 must be found until second 1,009. So the ring has nine slices.
//! 2. [`Window::add`] puts the item in slice 100, and makes that slice if it is the first. The item
//!    goes there even if slice 95 has it, which is what renews it. The other slices are asked only
//!    so that the reply can say whether it was new.
//! 3. An add with `AT` second 955 goes to slice 95 in the same way, and so ends with that slice.
//!
//! What each step does to the ring depends only on the time that it is given, so a replica that is
//! given the same times ends with the same bits.

use bloomrange_base::{Defragmenter, Limit};

use crate::batch::Links;
use crate::blocked::Blocked;
use crate::chain::{Added, Chain};
use crate::error::Result;
use crate::link::Plan;
use crate::sizing::Sizing;
use crate::spec::{Growth, Kind, Span, Spec};

/// The times of an add, in Unix milliseconds. Only windows look at them.
#[derive(Clone, Copy, Debug)]
pub struct When {
    /// The items are remembered from this time on.
    pub at: u64,
    /// Decides which earlier adds still count as present.
    pub now: u64,
}

pub struct Window {
    pub spec: Spec,
    pub span: Span,
    /// In ascending order of number, and at most one more than `span.slices`.
    pub slices: Box<[Slice]>,
}

pub struct Slice {
    pub number: u64,
    pub chain: Chain<Blocked>,
}

/// Slices that a window no longer has. Dropping this frees them.
pub struct Forgotten(Vec<Slice>);

impl Forgotten {
    pub fn memory(&self) -> u64 {
        memory_of(&self.0)
    }
}

fn memory_of(slices: &[Slice]) -> u64 {
    slices.iter().map(|slice| slice.chain.memory()).sum()
}

fn links_of<'a>(
    slices: impl DoubleEndedIterator<Item = &'a Slice> + Clone,
) -> impl Links<'a, Blocked> {
    slices.rev().flat_map(|slice| slice.chain.newest_first())
}

impl Window {
    /// Takes no memory until the first add.
    pub fn empty(spec: Spec, span: Span) -> Self {
        Self {
            spec: Spec {
                kind: Kind::Window(span),
                ..spec
            },
            span,
            slices: Box::default(),
        }
    }

    /// What the ring takes once it has turned over at its capacity.
    pub fn full_memory(&self) -> Result<u64> {
        Ok(self.first_link(0)?.memory() * self.ring_length() as u64)
    }

    pub fn ring_length(&self) -> usize {
        self.span.slices as usize + 1
    }

    /// A lookup asks every slice, so they share the error rate.
    pub fn slice_growth(&self) -> Growth {
        let error_rate = self.spec.error_rate / self.ring_length() as f64;
        Growth {
            error_rate,
            expansion: self.spec.expansion,
            scaling: true,
        }
    }

    /// Slices ahead of the clock count too: the clock may have stepped back.
    #[inline(always)]
    pub fn live(&self, now: u64) -> &[Slice] {
        &self.slices[self.place_of(self.span.oldest_slice_at(now))..]
    }

    #[inline(always)]
    pub fn live_links(&self, now: u64) -> impl Links<'_, Blocked> {
        links_of(self.live(now).iter())
    }

    /// Where that slice is, or would go.
    #[inline(always)]
    fn place_of(&self, number: u64) -> usize {
        self.slices.partition_point(|slice| slice.number < number)
    }

    #[inline]
    pub fn next_expiry(&self) -> Option<u64> {
        (self.slices.first()).map(|slice| self.span.expiry_of(slice.number))
    }

    #[inline]
    pub fn turn(&mut self, now: u64) -> Option<Forgotten> {
        let expired = self.place_of(self.span.oldest_slice_at(now));
        if expired > 0 {
            let mut slices = std::mem::take(&mut self.slices).into_vec();
            self.slices = slices.split_off(expired).into();
            return Some(Forgotten(slices));
        }
        self.bring_back(self.span.slice_at(now))
            .then(|| Forgotten(Vec::new()))
    }

    /// A clock that ran far ahead, and was then set right, can leave a ring that is full of the
    /// future and would never turn again. The first such slice then becomes the present one. Its
    /// items were added before now, so keeping them as of now keeps them long enough.
    #[inline]
    fn bring_back(&mut self, present: u64) -> bool {
        let (is_full, place) = (
            self.slices.len() >= self.ring_length(),
            self.place_of(present),
        );
        match self.slices.get_mut(place) {
            Some(slice) if is_full && slice.number > present + u64::from(self.span.slices) => {
                slice.number = present;
                true
            }
            _ => false,
        }
    }

    pub fn add(
        &mut self,
        items: &[impl AsRef<[u8]>],
        when: When,
        limit: &impl Limit,
        present: &mut [bool],
    ) -> Added {
        if items.is_empty() {
            return Added::default();
        }
        let number = self.span.slice_at(when.at);
        let place = match self.slice_for(number, limit) {
            Ok(place) => place,
            Err(error) => {
                return Added {
                    error: Some(error),
                    ..Added::default()
                };
            }
        };
        let first_live = self
            .place_of(self.span.oldest_slice_at(when.now))
            .min(place);
        let (earlier, rest) = self.slices.split_at_mut(place);
        let Some((slice, later)) = rest.split_first_mut() else {
            return Added::default();
        };
        let others = links_of(earlier[first_live..].iter().chain(&*later));
        slice.chain.add(others, items, limit, present)
    }

    /// The place of the slice that takes adds for that number. If a clock that went back has left
    /// the ring with no room, it is the next later slice, which forgets no sooner.
    fn slice_for(&mut self, number: u64, limit: &impl Limit) -> Result<usize> {
        let place = self.place_of(number);
        if self
            .slices
            .get(place)
            .is_some_and(|slice| slice.number == number)
        {
            return Ok(place);
        }
        // Adds in an AOF or from a primary may come with no turn before them.
        let expired = self.place_of(number.saturating_sub(self.span.slices.into()));
        let kept = &self.slices[expired..];
        if kept.len() >= self.ring_length() {
            return Ok(place);
        }
        let held = memory_of(kept);
        let chain = Chain::new(self.slice_capacity(place), self.slice_growth(), held, limit)?;
        let mut slices = std::mem::take(&mut self.slices).into_vec();
        slices.insert(place, Slice { number, chain });
        slices.drain(..expired);
        self.slices = slices.into();
        Ok(place - expired)
    }

    /// A slice that overflows by one item triples in size, so a new one is sized from the count
    /// of the one before, with headroom. A single burst counts for at most four times the usual.
    fn slice_capacity(&self, place: usize) -> u64 {
        let share = self.spec.capacity.div_ceil(self.span.slices.into());
        let mut counts = self.slices[..place]
            .iter()
            .rev()
            .map(|slice| slice.chain.items().max(share));
        let (last, before_last) = (
            counts.next().unwrap_or(share),
            counts.next().unwrap_or(share),
        );
        let expected = last.min(before_last.saturating_mul(4));
        (expected + expected / 20 + 4 * expected.isqrt()).min(Spec::MAX_CAPACITY)
    }

    fn first_link(&self, place: usize) -> Result<Plan<Blocked>> {
        Blocked::first_link(self.slice_capacity(place), self.slice_growth())
    }

    /// The next link of the present slice or, if there is none yet, its first.
    pub fn next_link(&self, now: u64) -> Result<Plan<Blocked>> {
        let number = self.span.slice_at(now);
        let place = self.place_of(number);
        match self.slices.get(place) {
            Some(slice) if slice.number == number => slice.chain.next_link(),
            _ => self.first_link(place),
        }
    }

    pub fn memory(&self) -> u64 {
        let own = size_of::<Self>() + size_of_val(&*self.slices);
        own as u64 + memory_of(&self.slices)
    }

    pub fn try_clone(&self) -> Result<Self> {
        let copy = |slice: &Slice| {
            Ok(Slice {
                number: slice.number,
                chain: slice.chain.try_clone()?,
            })
        };
        Ok(Self {
            slices: self.slices.iter().map(copy).collect::<Result<_>>()?,
            ..*self
        })
    }

    pub fn defragment(&mut self, defragmenter: &mut impl Defragmenter) {
        defragmenter.move_slice(&mut self.slices);
        self.slices
            .iter_mut()
            .for_each(|slice| slice.chain.defragment(defragmenter));
    }
}
