//! The grouped, vectorised loops against one item at a time.

use std::slice;

use bloomrange_base::{AtMost, NoMemory, Unlimited, Value};
use bloomrange_bloom::{Error, Kind, Span, Spec, When};
use proptest::prelude::*;

use crate::support::*;

fn specs() -> impl Strategy<Value = Spec> {
    let kinds = [
        Kind::Blocked,
        Kind::Classic,
        Kind::Window(Span {
            seconds: 4,
            slices: 3,
        }),
    ];
    let rates = [0.25, 0.01, 1e-5, 1e-19];
    (0..3_usize, 0..4_usize, 1..300_u64, 0..4_u32).prop_map(
        move |(kind, rate, capacity, expansion)| {
            let expansion = if kind == 2 {
                expansion.max(1)
            } else {
                expansion
            };
            Spec {
                error_rate: rates[rate],
                capacity,
                expansion,
                scaling: expansion > 0,
                kind: kinds[kind],
            }
        },
    )
}

fn batch() -> impl Strategy<Value = Vec<Vec<u8>>> {
    prop::collection::vec(prop::collection::vec(0..6_u8, 0..12), 0..400)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_batch_does_what_its_items_do_one_by_one(spec in specs(), batches in prop::collection::vec(batch(), 1..5)) {
        let (mut batched, mut single) = (new(spec), new(spec));
        for (step, items) in batches.iter().enumerate() {
            let now = 1_000_000 + 900 * step as u64;
            let (when, mut answers, mut answer) = (When { at: now, now }, vec![false; items.len()], [false]);

            batched.contains(items, now, &mut answers);
            for (item, &found) in items.iter().zip(&answers) {
                single.contains(slice::from_ref(item), now, &mut answer);
                prop_assert_eq!(answer[0], found);
            }

            let added = batched.add(items, when, &Unlimited, &mut answers);
            for (index, item) in items.iter().enumerate().take(added.taken + 1) {
                let alone = single.add(slice::from_ref(item), when, &Unlimited, &mut answer);
                match index < added.taken {
                    true => prop_assert_eq!((alone.error, answer[0]), (None, answers[index])),
                    false => prop_assert_eq!(&alone.error, &added.error),
                }
            }
            prop_assert_eq!(digest(&batched), digest(&single));
        }
    }
}

/// The blocked layout as docs/design.md describes it, with nothing vectorised.
fn naive_bits(item: &[u8], lines: u64, lines_per_item: u64, bits_per_line: u32) -> Vec<u64> {
    let hash = murmur2::murmur64a(item, 0xc6a4_a793_5bd1_e995);
    let choices: Vec<_> = (0..=255_u8)
        .filter(|mask| mask.count_ones() == bits_per_line)
        .collect();
    let mut bits = Vec::new();
    for step in 0..lines_per_item {
        let state = hash.wrapping_add(step.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let product = u128::from(state) * u128::from(state ^ 0xe703_7ed1_a0b4_28db);
        let pattern = if step == 0 {
            hash
        } else {
            (product >> 64) as u64 ^ product as u64
        };
        let line =
            (u128::from(pattern.wrapping_mul(0xd134_2543_de82_ef95)) * u128::from(lines)) >> 64;
        let words = choices[((pattern >> 48) as usize * choices.len()) >> 16];
        let chosen = (0..8).filter(|word| words >> word & 1 == 1);
        bits.extend(
            chosen.map(|word| line as u64 * 512 + word * 64 + (pattern >> (6 * word) & 63)),
        );
    }
    bits
}

#[test]
fn the_vector_code_sets_the_documented_bits() {
    for (rate, lines_per_item, bits_per_line) in
        [(0.25, 1, 2), (0.003, 1, 8), (0.001, 2, 5), (1e-6, 3, 6)]
    {
        let mut filter = new(nonscaling(rate, 5_000));
        add(&mut filter, 0..3_000, 0);
        let mut expected = vec![0_u8; filter.arrays().next().unwrap().len()];
        let lines = expected.len() as u64 / 64;
        for number in 0..3_000_u64 {
            for bit in naive_bits(&number.to_be_bytes(), lines, lines_per_item, bits_per_line) {
                expected[bit as usize / 8] |= 1 << (bit % 8);
            }
        }
        assert!(filter.arrays().next().unwrap() == expected, "rate {rate}");
    }
}

#[test]
fn a_refused_growth_keeps_what_was_taken() {
    for spec in [scaling(0.001, 100), window(0.001, 100, 60, 4)] {
        let (mut filter, items) = (
            new(spec),
            (0..10_000_u64).map(u64::to_be_bytes).collect::<Vec<_>>(),
        );
        let added = filter.add(
            &items,
            When { at: 0, now: 0 },
            &AtMost(4_000),
            &mut [false; 10_000],
        );
        assert!(matches!(
            added.error,
            Some(Error::NoMemory(NoMemory::OverLimit(_)))
        ));
        assert!(added.taken >= 300 && filter.memory() < 4_300, "{added:?}");
        assert_holds(&filter, 0..added.taken as u64, 0);
    }
}
