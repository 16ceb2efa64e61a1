//! How many lines a link needs, from the exact error rate of the layout.
//!
//! This is part of the stored format, so it uses only operations that IEEE 754 rounds exactly.

use std::cell::Cell;

use super::budget;
use super::probes::{Blocked, CHOICE_COUNTS, CHOICES, WORDS};
use crate::error::{Error, Result, ensure};
use crate::link::{Link, Plan};
use crate::math::{at_least_once, first_passing, power};
use crate::sizing::Sizing;
use crate::spec::Growth;

impl Sizing for Blocked {
    const MAX_LINKS: u32 = 1024;
    const IS_SAVED_WHOLE: bool = false;

    fn first_link(capacity: u64, growth: Growth) -> Result<Plan<Self>> {
        plan(capacity, budget::first_rate(growth))
    }

    fn next_link(links: &[Link<Self>], growth: Growth) -> Result<Plan<Self>> {
        let (capacity, error_rate) = budget::next(links, growth)?;
        plan(capacity, error_rate)
    }

    fn error_rate(self, items: u64) -> f64 {
        expected_rate(self, items)
    }
}

/// `HITS[k][s - 1]` is the chance that an item with `k` bits in a line sets at least one of `s`
/// given bits, each in a different word of that line.
static HITS: [[f64; WORDS]; WORDS + 1] = {
    let mut hits = [[0.0; WORDS]; WORDS + 1];
    let mut bits = 1;
    while bits <= WORDS {
        let mut choice = 0;
        while choice < CHOICE_COUNTS[bits] as usize {
            let (mut misses_all, mut word) = (1.0, 0);
            while word < WORDS {
                misses_all *= 1.0 - CHOICES[bits][choice][word] as f64 / 64.0;
                hits[bits][word] += (1.0 - misses_all) / CHOICE_COUNTS[bits] as f64;
                word += 1;
            }
            choice += 1;
        }
        bits += 1;
    }
    hits
};

/// The mean rate of false positives, by inclusion and exclusion over the bits that a query tests.
fn expected_rate(layout: Blocked, items: u64) -> f64 {
    let bits = usize::from(layout.bits_per_line);
    let per_draw = HITS[bits].map(|hit| hit / f64::from(layout.lines));
    let any_set = at_least_once(per_draw, items.saturating_mul(layout.lines_per_item.into()));
    let (mut line_passes, mut signed_ways) = (0.0, -1.0);
    for (given, any_set) in (1..=bits).zip(any_set) {
        signed_ways = -signed_ways * (bits + 1 - given) as f64 / given as f64;
        line_passes += signed_ways * any_set;
    }
    // The alternating sum is only this exact.
    power(f64::max(line_passes, 1e-12), layout.lines_per_item.into())
}

/// The smallest link that keeps the rate when full.
fn plan(capacity: u64, error_rate: f64) -> Result<Plan<Blocked>> {
    thread_local! {
        /// The search is slow, and filters are often made by the million with the same parameters.
        static LAST: Cell<Option<(f64, Plan<Blocked>)>> = const { Cell::new(None) };
    }
    match LAST.get() {
        Some((rate, plan)) if (plan.capacity, rate) == (capacity, error_rate) => Ok(plan),
        _ => search(capacity, error_rate).inspect(|&plan| LAST.set(Some((error_rate, plan)))),
    }
}

fn search(capacity: u64, error_rate: f64) -> Result<Plan<Blocked>> {
    let max_bits = u32::from(Blocked::MAX_LINES_PER_ITEM) * WORDS as u32;
    let halvings = (1..=max_bits).zip(std::iter::successors(Some(0.25), |rate| Some(rate / 2.0)));
    let ideal_bits = halvings.take_while(|&(_, rate)| rate >= error_rate).count() as u32 + 1;
    ensure(ideal_bits <= max_bits, Error::Exhausted)?;
    let lines_per_item = ideal_bits.div_ceil(WORDS as u32);
    let layout = |lines: u64| Blocked {
        lines: lines as u32,
        lines_per_item: lines_per_item as u8,
        bits_per_line: ((2 * ideal_bits + lines_per_item) / (2 * lines_per_item)) as u8,
        second_hash: capacity as f64 / u64::MAX as f64 > error_rate / 256.0,
    };

    // An item that looks present is not counted, so a full link has seen more than its capacity.
    let offered = (capacity as f64 * (1.0 + 0.45 * error_rate)).round() as u64;
    let promised_rate = |lines: u64| {
        // One filter strays from the mean, and the more so the fewer lines it has.
        let margin = 1.01 + 0.5 * f64::from(lines_per_item) / (lines as f64).sqrt();
        expected_rate(layout(lines), offered) * margin
    };

    // No Bloom filter is smaller than 1.44 bits an item for each halving of the rate.
    let too_few = capacity.saturating_mul(ideal_bits.into()) / 356;
    let (mut fewest, mut enough) = (too_few + 1, too_few + 1);
    loop {
        ensure(enough <= u32::MAX.into(), Error::TooLarge)?;
        if promised_rate(enough) <= error_rate {
            break;
        }
        (fewest, enough) = (enough + 1, enough + 1 + enough / 16);
    }
    let lines = first_passing(fewest, enough, |lines| promised_rate(lines) <= error_rate);
    Ok(Plan {
        layout: layout(lines),
        capacity,
        error_rate: promised_rate(lines),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash::Hashing;
    use crate::layout::Layout;

    #[test]
    fn probes_reach_bits_beyond_two_to_the_32() {
        let layout = plan(4_000_000_000, 0.001).unwrap().layout;
        let mut sixteenths = [0_u32; 16];
        for item in 0..160_000_u32 {
            let offset =
                Blocked::offset(layout.probe(Hashing::Once.hash(&item.to_le_bytes()), 1)) as u64;
            sixteenths[(offset * 16 / layout.bytes()) as usize] += 1;
        }
        assert!(layout.bits() > 13 << 32);
        assert!(
            sixteenths.iter().all(|count| count.abs_diff(10_000) < 500),
            "{sixteenths:?}"
        );
    }

    #[test]
    fn the_closed_form_agrees_with_a_poisson_sum() {
        // With a bit in every word, a line that holds j items passes with (1 - (63/64)^j)^8.
        let layout = Blocked {
            lines: 1 << 24,
            lines_per_item: 1,
            bits_per_line: 8,
            second_hash: false,
        };
        let (mut poisson, mut sum) = ((-40.0_f64).exp(), 0.0);
        for j in 1..200 {
            poisson *= 40.0 / f64::from(j);
            sum += poisson * (1.0 - (63.0_f64 / 64.0).powi(j)).powi(8);
        }
        assert!((expected_rate(layout, 40 << 24) / sum - 1.0).abs() < 1e-6);
    }

    #[test]
    fn a_second_hash_is_taken_only_where_one_would_floor_the_rate() {
        let second_hash = |capacity, rate| plan(capacity, rate).unwrap().layout.second_hash;
        assert!(!second_hash(4_000_000_000, 1e-6) && !second_hash(10_000_000, 1e-9));
        assert!(second_hash(4_000_000_000, 1e-9) && second_hash(100, 1e-20));
    }
}
