use std::f64::consts::PI;

use bloomrange_base::{RdbWriter, Unlimited, Value};
use bloomrange_sketches::t_digest::TDigest;

use crate::support::*;

/// One list of means and weights, sorted afresh for each compression.
#[derive(Clone, Default)]
struct Naive {
    compression: u64,
    nodes: Vec<(f64, f64)>,
    unmerged: usize,
    compressions: u64,
}

impl Naive {
    fn add(&mut self, node: (f64, f64)) {
        if self.nodes.len() as u64 >= 6 * self.compression + 9 {
            self.compress();
        }
        self.nodes.push(node);
        self.unmerged += 1;
    }

    fn compress(&mut self) {
        let total: f64 = self.nodes.iter().map(|node| node.1).sum();
        if self.unmerged == 0 || total == 1.0 {
            return;
        }
        let mut nodes = std::mem::take(&mut self.nodes);
        nodes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let scale = self.compression as f64 / (2.0 * PI * total * libm::log(total));
        let (mut current, mut before) = (nodes[0], 0.0);
        for &(mean, weight) in &nodes[1..] {
            let both = current.1 + weight;
            let ends = [before / total, (before + both) / total];
            if ends.iter().all(|q| both * scale <= q * (1.0 - q)) {
                current = (current.0 + (mean - current.0) * weight / both, both);
            } else {
                before += current.1;
                self.nodes
                    .push(std::mem::replace(&mut current, (mean, weight)));
            }
        }
        self.nodes.push(current);
        (self.unmerged, self.compressions) = (0, self.compressions + 1);
    }

    fn compressed(&self) -> Self {
        let mut copy = self.clone();
        copy.compress();
        copy
    }

    /// As RedisBloom saves it, if `weight` is that of the nodes.
    fn saved(&self, min: f64, max: f64, weight: f64) -> Vec<u8> {
        let mut rdb = Vec::new();
        for number in [self.compression as f64, min, max] {
            rdb.double(number);
        }
        let (capacity, merged) = (6 * self.compression + 10, self.nodes.len() as u64);
        let unmerged = self.unmerged as u64;
        for number in [capacity, merged, unmerged, self.compressions] {
            rdb.unsigned(number);
        }
        for number in [weight - unmerged as f64, unmerged as f64] {
            rdb.double(number);
        }
        self.nodes.iter().for_each(|node| rdb.double(node.0));
        self.nodes.iter().for_each(|node| rdb.double(node.1));
        rdb
    }
}

fn naive(compression: u64, nodes: &[(f64, f64)]) -> Naive {
    Naive {
        compression,
        nodes: nodes.into(),
        ..Naive::default()
    }
}

#[track_caller]
fn assert_alike(digest: &TDigest, naive: &Naive) {
    let (info, naive_nodes) = (digest.info(), naive.nodes.len() as u64);
    assert_eq!(info.unmerged_nodes, naive.unmerged as u64);
    assert_eq!(info.merged_nodes + info.unmerged_nodes, naive_nodes);
    let weight = naive.nodes.iter().map(|node| node.1).sum();
    if weight > 1.0 {
        let mut rdb = Vec::new();
        digest.save_compressed(&mut rdb);
        assert!(rdb == naive.compressed().saved(digest.min(), digest.max(), weight));
    }
}

/// Spread out, with many ties, in order, or all equal.
fn values(random: &mut fastrand::Rng, most: usize) -> Vec<f64> {
    let kind = random.u8(..5);
    (0..random.usize(1..=most))
        .map(|at| match kind {
            0 => random.f64() * 200.0 - 100.0,
            1 => (random.f64() * 30.0).exp(),
            2 => random.i8(-5..5).into(),
            3 => at as f64,
            _ => 5.0,
        })
        .collect()
}

#[test]
fn adds_and_merges_build_the_naive_nodes_whatever_is_read_or_reloaded_between() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut twins = [1, 3, 10, 100, 300].map(|compression| {
        (
            TDigest::new(compression, &LIMIT).unwrap(),
            naive(compression, &[]),
        )
    });
    for _ in 0..3000 {
        let target = random.usize(..twins.len());
        let (digest, twin) = &mut twins[target];
        match random.u8(..20) {
            0..10 => {
                let most = random.choice([1, 1, 20, 700]).unwrap();
                let values = values(&mut random, most);
                digest.add(&values).unwrap();
                values.iter().for_each(|&value| twin.add((value, 1.0)));
            }
            10..14 => {
                let before = (saved(digest), digest.memory(), digest.info());
                digest.summary().quantile(0.5);
                assert!(before == (saved(digest), digest.memory(), digest.info()));
            }
            14..17 => *digest = reloaded(digest),
            17 => {
                digest.reset();
                *twin = naive(twin.compression, &[]);
            }
            _ => {
                let mut sum = naive(twin.compression, &[]);
                let inputs = [(); 2].map(|()| &twins[random.usize(..twins.len())]);
                for (_, input) in inputs {
                    sum.compress();
                    (input.compressed().nodes.into_iter()).for_each(|node| sum.add(node));
                }
                let merged = TDigest::merged(sum.compression, &inputs.map(|it| &it.0), &LIMIT);
                twins[target] = (merged.unwrap(), sum);
            }
        }
        assert_alike(&twins[target].0, &twins[target].1);
    }
}

#[test]
fn quantiles_and_ranks_are_close_to_the_true_ones() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut values: Vec<_> = (0..200_000).map(|_| (random.f64() * 8.0).exp()).collect();
    let mut digest = TDigest::new(100, &LIMIT).unwrap();
    digest.add(&values).unwrap();
    values.sort_by(f64::total_cmp);
    for fraction in [0.001, 0.01, 0.25, 0.5, 0.9, 0.99, 0.999] {
        let estimate = digest.summary().quantile(fraction);
        let truly = values.partition_point(|&value| value < estimate) as f64 / 200_000.0;
        assert!(
            (truly - fraction).abs() < 0.15 * fraction * (1.0 - fraction),
            "{fraction} {truly}"
        );
        assert!((digest.summary().cdf(estimate) - fraction).abs() < 1e-9);
    }
}

/// Every answer lies within its bounds, and they rise together.
#[track_caller]
fn assert_sound(digest: &TDigest) {
    let (summary, range) = (digest.summary(), digest.min()..=digest.max());
    if digest.min().is_nan() {
        return;
    }
    let fractions = (0..=40).map(|step| f64::from(step) / 40.0);
    let quantiles: Vec<_> = fractions.clone().map(|it| summary.quantile(it)).collect();
    assert!(quantiles.is_sorted() && quantiles.iter().all(|it| range.contains(it)));
    for fraction in fractions {
        let value = digest.min() * (1.0 - fraction) + digest.max() * fraction;
        assert!((0.0..=1.0).contains(&summary.cdf(value)));
        assert!(summary.rank(value) >= -1 && summary.reverse_rank(value) >= -1);
        if fraction < 1.0 {
            assert!(summary.trimmed_mean(fraction, 1.0).is_finite());
            assert!(
                summary
                    .trimmed_mean(fraction, fraction.next_up())
                    .is_finite()
            );
        }
    }
}

#[test]
fn the_greatest_and_least_doubles_and_weights_give_sound_answers() {
    let mut random = fastrand::Rng::with_seed(3);
    for compression in [1, 10, 100] {
        let mut digest = TDigest::new(compression, &LIMIT).unwrap();
        for _ in 0..1000 {
            let size = random.choice([f64::MAX, 1e308, 1.0, 5e-324]).unwrap();
            digest
                .add(&[if random.bool() { size } else { -size }])
                .unwrap();
            assert_sound(&digest);
        }
        let mut doublings = 0;
        while let Ok(twice) = TDigest::merged(compression, &[&digest, &digest], &LIMIT) {
            digest = reloaded(&twice);
            assert_sound(&digest);
            doublings += 1;
        }
        assert_eq!(doublings, 53);
    }
}

#[test]
fn the_value_that_redisbloom_loses_in_a_save_is_found_again() {
    let mut lone = naive(100, &[]);
    lone.unmerged = 1;
    let digest: TDigest = load(&lone.saved(123.0, 123.0, 1.0)).unwrap();
    assert_eq!(digest.summary().quantile(0.5), 123.0);

    let later = naive(100, &[(0.0, 0.0), (200.0, 1.0), (300.0, 1.0)]);
    for (min, max, ranked) in [
        (123.0, 300.0, [123.0, 200.0, 300.0]),
        (200.0, 400.0, [200.0, 300.0, 400.0]),
        (200.0, 300.0, [200.0, 200.0, 300.0]),
    ] {
        let digest: TDigest = load(&later.saved(min, max, 3.0)).unwrap();
        assert_eq!([0, 1, 2].map(|rank| digest.summary().by_rank(rank)), ranked);
    }
}

#[test]
fn a_compression_past_the_limit_can_be_kept_in_a_merge_but_not_raised() {
    let replayed = TDigest::new(200_000, &Unlimited).unwrap();
    assert!(TDigest::merged(200_000, &[&replayed], &LIMIT).is_ok());
    assert!(TDigest::merged(200_001, &[&replayed], &LIMIT).is_err());
}

#[test]
fn means_that_overflowed_in_redisbloom_load() {
    let means = [-1e308, f64::NAN, f64::INFINITY, 1e308].map(|mean| (mean, 25.0));
    assert_sound(&load(&naive(10, &means).saved(-1e308, 1e308, 100.0)).unwrap());
}

#[test]
fn a_damaged_value_is_refused_or_works() {
    let values: Vec<_> = (0..30).map(f64::from).collect();
    let mut digest = TDigest::new(2, &LIMIT).unwrap();
    digest.add(&values).unwrap();
    damage(&digest, |digest| {
        assert_sound(digest);
        if digest.add(&values).is_ok() {
            assert_sound(digest);
        }
    });
}
