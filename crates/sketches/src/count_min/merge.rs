//! A weighted sum of sketches, counter by counter.

use std::ops::Range;

use bloomrange_base::Result;
use hashbrown::HashMap;
use multiversion::multiversion;

use super::sketch::{CountMin, Counter};

/// Counters summed at a time: a page of them.
const BLOCK: usize = 1024;
const OVERFLOW: &str = "CMS: MERGE overflow";

#[derive(Clone, Copy)]
pub struct Term<'a> {
    /// `None` is the target itself.
    pub source: Option<&'a CountMin>,
    pub weight: i64,
}

impl CountMin {
    /// Refuses a sketch whose counters do not line up with this one's.
    pub fn check_source(&self, source: &Self) -> Result {
        if source.grid != self.grid {
            return Err("CMS: width/depth is not equal".into());
        }
        Ok(())
    }

    /// Becomes the sum of the terms, or stays as it is. It needs no second array.
    pub fn merge(&mut self, terms: &[Term]) -> Result {
        (terms.iter().filter_map(|term| term.source)).try_for_each(|it| self.check_source(it))?;
        let terms = without_repeats(terms).ok_or(OVERFLOW)?;
        let count = terms.iter().try_fold(0, |sum, term| {
            add_product(sum, term.source.unwrap_or(self).count as i64, term.weight)
        });
        let count = count.and_then(|count| u64::try_from(count).ok());
        let count = count.ok_or(OVERFLOW)?;

        let length = self.counters.len() / size_of::<Counter>();
        let blocks = (0..length).step_by(BLOCK);
        let blocks = blocks.map(|start| start..length.min(start + BLOCK));
        let mut sums = [Counter::default(); BLOCK];
        if !(blocks.clone()).all(|block| sum_block(self, &terms, block, &mut sums)) {
            return Err(OVERFLOW.into());
        }
        for block in blocks {
            sum_block(self, &terms, block.clone(), &mut sums);
            let (sums, target) = (&sums[..block.len()], self.counters.as_chunks_mut().0);
            // A page that is not written takes no memory, and is not copied during a save.
            if target[block.clone()] != *sums {
                target[block].copy_from_slice(sums);
            }
        }
        self.count = count;
        Ok(())
    }
}

/// Adds up the weights of each source, so that naming one again costs no further pass over it.
fn without_repeats<'a>(terms: &[Term<'a>]) -> Option<Vec<Term<'a>>> {
    let mut places = HashMap::with_hasher(foldhash::fast::RandomState::default());
    let mut distinct: Vec<Term> = Vec::new();
    for &term in terms {
        let address = term.source.map(std::ptr::from_ref);
        let place = *places.entry(address).or_insert(distinct.len());
        match distinct.get_mut(place) {
            Some(first) => first.weight = first.weight.checked_add(term.weight)?,
            None => distinct.push(term),
        }
    }
    Some(distinct)
}

#[inline(always)]
fn add_product(sum: i64, value: i64, weight: i64) -> Option<i64> {
    sum.checked_add(value.checked_mul(weight)?)
}

/// Whether every sum fits a counter.
#[multiversion(targets("x86_64+avx2+bmi2"))]
fn sum_block(
    target: &CountMin,
    terms: &[Term],
    block: Range<usize>,
    counters: &mut [Counter; BLOCK],
) -> bool {
    let sums = &mut [0_i64; BLOCK][..block.len()];
    let mut all_weight = 0_u64;
    for term in terms {
        let source: &[Counter] = term.source.unwrap_or(target).counters.as_chunks().0;
        let values = (source[block.clone()].iter()).map(|&it| i64::from(u32::from_le_bytes(it)));
        all_weight = all_weight.saturating_add(term.weight.unsigned_abs());
        // While the weights stay below 2^31 nothing can overflow, and the loop is vectorised.
        if all_weight < 1 << 31 {
            let weight = i64::from(term.weight as i32);
            (sums.iter_mut().zip(values)).for_each(|(sum, value)| *sum += value * weight);
            continue;
        }
        for (sum, value) in sums.iter_mut().zip(values) {
            match add_product(*sum, value, term.weight) {
                Some(next) => *sum = next,
                None => return false,
            }
        }
    }
    for (counter, &sum) in counters.iter_mut().zip(&*sums) {
        *counter = (sum as u32).to_le_bytes();
    }
    sums.iter().fold(0, |bits, sum| bits | sum) >> 32 == 0
}
