//! The description of a classic filter that RedisBloom's chunks and RDB values share.

use bloomrange_base::{AlignedBytes, Limit};

use crate::chain::Chain;
use crate::classic::{Classic, option};
use crate::error::{Error, Result, ensure};
use crate::filter::{Body, Filter};
use crate::layout::Layout;
use crate::link::{Link, Plan};
use crate::sizing::{Sizing, admit};
use crate::spec::Growth;

/// Keeps the sums over all links from overflowing.
const MAX_COUNT: u64 = 1 << 48;

/// A classic filter without its bytes. Every field is as stored, and unchecked.
pub struct ClassicHeader {
    pub options: u64,
    pub growth: u64,
    pub links: Vec<ClassicLink>,
}

pub struct ClassicLink {
    pub bytes: u64,
    pub bits: u64,
    pub items: u64,
    pub error_rate: f64,
    pub bits_per_item: f64,
    pub hashes: u64,
    pub capacity: u64,
    pub power_of_two: u64,
}

impl Filter {
    /// `None` unless the layout is classic.
    pub(crate) fn classic_header(&self) -> Option<ClassicHeader> {
        let Body::Classic(chain) = &self.body else {
            return None;
        };
        let describe = |&Link { plan, items, .. }: &Link<Classic>| ClassicLink {
            bytes: plan.layout.bytes(),
            bits: plan.layout.bits(),
            items,
            error_rate: plan.error_rate,
            bits_per_item: plan.layout.bits_per_item,
            hashes: plan.layout.steps().into(),
            capacity: plan.capacity,
            power_of_two: plan.layout.power_of_two.into(),
        };
        Some(ClassicHeader {
            options: chain.links.first()?.plan.layout.options.into(),
            growth: chain.growth.expansion.into(),
            links: chain.links.iter().map(describe).collect(),
        })
    }
}

impl ClassicHeader {
    pub const MAX_LINKS: u64 = Classic::MAX_LINKS as u64;

    pub fn items(&self) -> u64 {
        self.links
            .iter()
            .fold(0, |sum, link| sum.saturating_add(link.items))
    }

    /// Makes the filter from its links' bytes, without copying them.
    pub fn adopt(&self, arrays: Vec<Box<[u8]>>) -> Result<Filter> {
        let mut arrays = arrays.into_iter();
        self.build(&self.plans()?, |bytes| {
            arrays
                .next()
                .filter(|array| array.len() as u64 == bytes)
                .map(AlignedBytes::adopt)
                .ok_or(Error::Damaged)
        })
    }

    pub fn allocate(&self, limit: &impl Limit) -> Result<Filter> {
        let plans = self.plans()?;
        admit(plans.iter(), 0, limit)?;
        self.build(&plans, |bytes| Ok(AlignedBytes::zeroed(bytes)?))
    }

    fn is_scaling(&self) -> bool {
        self.options & u64::from(option::NONSCALING) == 0
    }

    /// The one validator of classic filters.
    fn plans(&self) -> Result<Vec<Plan<Classic>>> {
        ensure(
            (1..=Self::MAX_LINKS).contains(&(self.links.len() as u64)),
            Error::Damaged,
        )?;
        ensure(self.options <= option::ALL.into(), Error::Damaged)?;
        ensure(self.growth <= u32::MAX.into(), Error::Damaged)?;
        let plan = |link: &ClassicLink| {
            let &ClassicLink {
                capacity,
                error_rate,
                ..
            } = link;
            ensure(
                (1..=MAX_COUNT).contains(&capacity) && link.items <= MAX_COUNT,
                Error::Damaged,
            )?;
            ensure(error_rate > 0.0 && error_rate < 1.0, Error::Damaged)?;
            let power_of_two = link.power_of_two.try_into().or(Err(Error::Damaged))?;
            let hashes = link.hashes.try_into().or(Err(Error::Damaged))?;
            let size = (link.bits, power_of_two, link.bytes);
            let layout = Classic::new(size, hashes, link.bits_per_item, self.options as u8)?;
            Ok(Plan {
                layout,
                capacity,
                error_rate,
            })
        };
        self.links.iter().map(plan).collect()
    }

    fn build(
        &self,
        plans: &[Plan<Classic>],
        mut bits: impl FnMut(u64) -> Result<AlignedBytes>,
    ) -> Result<Filter> {
        let links = plans.iter().zip(&self.links).map(|(&plan, link)| {
            Ok(Link {
                plan,
                items: link.items,
                bits: bits(link.bytes)?,
            })
        });
        // The asked rate is not stored. Filters with rounded sizes gave all of it to the first link.
        let halved = self.is_scaling() && self.options & u64::from(option::EXACT_SIZE) != 0;
        let first_rate = plans.first().ok_or(Error::Damaged)?.error_rate;
        let growth = Growth {
            error_rate: if halved { first_rate * 2.0 } else { first_rate },
            expansion: self.growth as u32,
            // RedisBloom 2.2 to 2.4 could store a growth of 0, with which it takes no more once full.
            scaling: self.is_scaling() && self.growth > 0,
        };
        Ok(Body::Classic(Chain {
            links: links.collect::<Result<_>>()?,
            growth,
        })
        .into())
    }

    /// Clears what servers may hold differently while giving the same answers for ever.
    pub fn without_inert_fields(mut self) -> Self {
        self.growth *= u64::from(self.is_scaling());
        self.links
            .iter_mut()
            .for_each(|link| link.bits_per_item = 0.0);
        self
    }
}
