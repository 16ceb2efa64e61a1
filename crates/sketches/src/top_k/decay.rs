//! Trials against a cell that another item holds. Each lowers its count with chance `decay^count`.
//!
//! Only `libm` and plain arithmetic are used, so that every machine draws the same outcomes.

use std::f64::consts::TAU;

use libm::{cos, exp, expm1, log, log1p};

const TABLE_COUNTS: usize = 256;
/// A chance of 1, in the table and among draws.
const CERTAIN: u32 = 1 << 31;
/// So many successes take a number of trials that is close to normally distributed.
const SHORTEST_RUN: f64 = 16.0;
/// A logarithm costs about as much as so many single trials.
const FEW_TRIALS: u32 = 16;

/// A linear congruential generator with Knuth's multiplier, whose high bits are its good ones.
/// It is written out because replicas of any release must draw alike.
pub struct Random(u64);

impl Random {
    /// Seeds that are alike give draws that are not.
    #[inline(always)]
    pub fn new(seed: u64) -> Self {
        let product = u128::from(seed) * 0x9e37_79b9_7f4a_7c15;
        Self(product as u64 ^ (product >> 64) as u64)
    }

    #[inline(always)]
    fn next(&mut self) -> u64 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        self.0
    }

    /// Below `CERTAIN`.
    #[inline(always)]
    fn draw(&mut self) -> u32 {
        (self.next() >> 33) as u32
    }

    /// Above 0, and at most 1.
    fn fraction(&mut self) -> f64 {
        ((self.next() >> 11) + 1) as f64 / (1_u64 << 53) as f64
    }

    fn normal(&mut self) -> f64 {
        (-2.0 * log(self.fraction())).sqrt() * cos(TAU * self.fraction())
    }
}

#[derive(Clone)]
pub struct Decay {
    pub base: f64,
    /// `-ln(base)`
    rate: f64,
    /// The chance at each low count.
    chances: [u32; TABLE_COUNTS],
}

impl Decay {
    pub fn is_valid(base: f64) -> bool {
        base > 0.0 && base <= 1.0
    }

    pub fn new(base: f64) -> Self {
        let mut chances = [0; TABLE_COUNTS];
        let falling = std::iter::successors(Some(f64::from(CERTAIN)), |chance| Some(chance * base));
        for (entry, chance) in (chances.iter_mut()).zip(falling.take_while(|&it| it >= 1.0)) {
            *entry = chance as u32;
        }
        let rate = log(base).abs();
        Self {
            base,
            rate,
            chances,
        }
    }

    /// Whether the table has every count that a trial can lower. It has for a base up to 0.91.
    #[inline(always)]
    pub fn is_tabled(&self) -> bool {
        self.chances[TABLE_COUNTS - 1] == 0
    }

    /// Whether one trial lowers the count, if the decay is tabled. At 0 it is certain.
    #[inline(always)]
    pub fn trial(&self, count: u32, random: &mut Random) -> bool {
        random.draw() < self.chances[(count as usize).min(TABLE_COUNTS - 1)]
    }

    /// Makes trials until the count is 0, and returns the count and the trials that are left.
    /// It takes a few hundred steps at most, whatever the numbers.
    #[inline(never)]
    pub fn trials(&self, mut count: u32, mut trials: u32, random: &mut Random) -> (u32, u32) {
        if self.base == 1.0 {
            return (count.saturating_sub(trials), trials.saturating_sub(count));
        }
        while count > 0 && trials > 0 {
            let chance = self.chance(count);
            if chance == 0 {
                return (count, 0);
            }
            let fraction = f64::from(chance) / f64::from(CERTAIN);
            // A run should fit well within the trials, and its chances be of one size.
            let run = f64::from(count).min(f64::from(trials) * fraction / 2.0);
            if run >= SHORTEST_RUN && self.rate <= 1.0 / SHORTEST_RUN {
                let run = run.min(1.0 / self.rate) as u32;
                count -= run;
                trials -= self.trials_for(run, fraction, random).clamp(run, trials);
                continue;
            }
            let failures = if trials <= FEW_TRIALS || chance >= CERTAIN / FEW_TRIALS {
                (0..trials).take_while(|_| random.draw() >= chance).count() as u32
            } else {
                (log(random.fraction()) / log1p(-fraction)) as u32
            };
            if failures >= trials {
                return (count, 0);
            }
            (count, trials) = (count - 1, trials - failures - 1);
        }
        (count, trials)
    }

    #[inline]
    fn chance(&self, count: u32) -> u32 {
        match self.chances.get(count as usize) {
            Some(&chance) => chance,
            None if self.is_tabled() => 0,
            None => (exp(-self.rate * f64::from(count)) * f64::from(CERTAIN)) as u32,
        }
    }

    /// Draws how many trials `run` successes take, where the first has this chance. Their mean and
    /// variance are geometric series.
    fn trials_for(&self, run: u32, chance: f64, random: &mut Random) -> u32 {
        let series = |rate: f64| expm1(-rate * f64::from(run)) / expm1(-rate);
        let mean = series(self.rate) / chance;
        let variance = series(2.0 * self.rate) / (chance * chance) - mean;
        (mean + variance.max(0.0).sqrt() * random.normal() + 0.5) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROUNDS: u64 = 1500;

    /// The mean and deviation of the count less the trials left.
    fn spread(mut outcome: impl FnMut(u64) -> (u32, u32)) -> (f64, f64) {
        let outcomes: Vec<_> = (0..ROUNDS)
            .map(&mut outcome)
            .map(|(count, left)| f64::from(count) - f64::from(left))
            .collect();
        let mean = outcomes.iter().sum::<f64>() / ROUNDS as f64;
        let squares: f64 = outcomes.iter().map(|it| (it - mean).powi(2)).sum();
        (mean, (squares / ROUNDS as f64).sqrt())
    }

    #[test]
    fn a_whole_amount_fares_as_its_trials_would_one_by_one() {
        for (base, count, trials) in [
            (0.9_f64, 3, 2),
            (0.9, 20, 50),
            (0.9, 50, 2000),
            (0.5, 8, 300),
            (0.99, 300, 1500),
            (0.999, 2000, 3000),
            (0.999, 500, 3000),
            (0.999_999, 4000, 3000),
        ] {
            let (decay, mut twin) = (Decay::new(base), fastrand::Rng::with_seed(7));
            let chances: Vec<_> = (0..=count).map(|count| base.powi(count as i32)).collect();
            let one_by_one = |succeeds: &mut dyn FnMut(u32) -> bool| {
                let (mut count, mut left) = (count, trials);
                while count > 0 && left > 0 {
                    (count, left) = (count - u32::from(succeeds(count)), left - 1);
                }
                (count, left)
            };
            let (mean, deviation) =
                spread(|_| one_by_one(&mut |count| twin.f64() < chances[count as usize]));
            let mut random = Random(1);
            let whole = spread(|seed| decay.trials(count, trials, &mut Random::new(seed << 32)));
            let singly = spread(|_| {
                one_by_one(&mut |count| match decay.is_tabled() {
                    true => decay.trial(count, &mut random),
                    false => decay.trials(count, 1, &mut random).0 < count,
                })
            });
            for ours in [whole, singly] {
                let case = format!("{base} {count} {trials}: {ours:?}, not {mean} {deviation}");
                assert!((ours.0 - mean).abs() < 0.15 * deviation, "{case}");
                assert!((ours.1 / deviation - 1.0).abs() < 0.15, "{case}");
            }
        }
    }

    #[test]
    fn the_greatest_amount_takes_few_draws_at_any_decay_and_count() {
        for base in [
            1e-300,
            0.5,
            0.9,
            0.93,
            0.95,
            0.999,
            0.999_99,
            1.0 - 1e-15,
            1.0,
        ] {
            for count in (0..32).flat_map(|power| [1 << power, 3 << power >> 1]) {
                let mut random = Random(0);
                Decay::new(base).trials(count, 100_000, &mut random);
                let mut counter = Random(0);
                let is_reached = |_| random.0 == 0 || counter.next() == random.0;
                assert!((0..1000).any(is_reached), "{base} {count}");
            }
        }
    }
}
