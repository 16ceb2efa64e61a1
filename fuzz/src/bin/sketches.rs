//! Count-min sketches, top-k and t-digests from RDB values and from arguments. The first byte picks which.

#![no_main]

use bloomrange_base::{Result, Unlimited, Value};
use bloomrange_fuzz::{Input, SMALL, assert_is_text, saved, seed, survives};
use bloomrange_sketches::Batch;
use bloomrange_sketches::count_min::{self, CountMin, Term};
use bloomrange_sketches::t_digest::{self, TDigest};
use bloomrange_sketches::top_k::{self, TopK};

bloomrange_fuzz::target!(check, seeds());

/// Each is followed by arguments that create a value and write to it. One more is a stored value.
const COUNT_MIN: u8 = 0;
const TOP_K: u8 = 2;
const T_DIGEST: u8 = 4;

const LINES: [(u8, &str); 6] = [
    (COUNT_MIN, "9 3 a 5 b 4294967295"),
    (COUNT_MIN, "0.3 0.01 2 a b WEIGHTS 3 -1"),
    (TOP_K, "3 4 2 0.9 a 1 b 70 c 0 d 100000 a 1"),
    (TOP_K, "2 2 9 0.9999 a 9000 b 9000 c 1"),
    (
        T_DIGEST,
        "COMPRESSION 1 9 3 .5 -7 1e308 -1e308 4 4 4 0x10 1 2 3 5 6 7 8 0.25",
    ),
    (T_DIGEST, "COMPRESSION 20 123"),
];

fn split(line: &[u8]) -> Vec<&[u8]> {
    line.split(|&byte| byte == b' ').collect()
}

fn check(input: &[u8]) {
    let Some((&kind, rest)) = input.split_first() else {
        return;
    };
    let mut stored = Input {
        rest,
        mend_checksums: false,
    };
    let words = split(rest);
    match (kind & !1, kind & 1 == 1) {
        (COUNT_MIN, false) => assert_is_text(count_min(&words).map(exercise_count_min)),
        (TOP_K, false) => assert_is_text(top_k(&words).map(exercise_top_k)),
        (T_DIGEST, false) => assert_is_text(t_digest(&words).map(exercise_t_digest)),
        (COUNT_MIN, true) => stored.load(0, 0).into_iter().for_each(exercise_count_min),
        (TOP_K, true) => stored.load(0, 0).into_iter().for_each(exercise_top_k),
        _ => stored.load(0, 0).into_iter().for_each(exercise_t_digest),
    }
}

fn count_min(words: &[&[u8]]) -> Result<CountMin> {
    use count_min::syntax;
    let ([first, second], words) = words.split_first_chunk().ok_or("too few words")?;
    let grid = syntax::dimensions(first, second).or_else(|_| syntax::bounds(first, second))?;
    let (mut sketch, mut increments) = (CountMin::new(grid, &SMALL)?, Batch::new());
    assert_is_text(syntax::increments(words.as_chunks().0, &mut increments));
    sketch.increment(&mut increments);
    if let Ok(merge) = syntax::Merge::parse(words) {
        let (mut other, mut terms) = (sketch.try_clone().unwrap(), Vec::new());
        other.increment(&mut [(b"other", 7)]);
        for (index, name) in merge.sources.iter().enumerate() {
            let source = (*name != b"a").then_some(&other);
            terms.push(Term {
                source,
                weight: merge.weight(index)?,
            });
        }
        let before = saved(&sketch);
        assert!(sketch.merge(&terms).is_ok() || saved(&sketch) == before);
    }
    Ok(sketch)
}

fn exercise_count_min(mut sketch: CountMin) {
    let mut increments = [(&b"a"[..], 5)];
    sketch.increment(&mut increments);
    assert!(increments[0].1 >= 5, "an estimate is too low");
    survives(&mut sketch);
}

fn top_k(words: &[&[u8]]) -> Result<TopK> {
    use top_k::syntax;
    assert_is_text(syntax::with_count(words));
    let shape = syntax::shape(&words[0], words[1..].first_chunk(), &SMALL)?;
    let (mut top, mut increments) = (TopK::new(shape, &SMALL)?, Batch::new());
    syntax::increments(
        words.get(4..).unwrap_or_default().as_chunks().0,
        &mut increments,
    );
    top.add(&mut increments, |_| {});
    Ok(top)
}

/// A reloaded copy must go on as the original does.
fn exercise_top_k(mut top: TopK) {
    survives(&mut top);
    let mut copy = TopK::load(&mut &saved(&top)[..], TopK::TYPES[0], 0, &Unlimited).unwrap();
    for top in [&mut top, &mut copy] {
        top.add(&mut [(b"a", 1), (b"", 3), (b"z\0", 100_000)], |_| {});
        top.count(&mut [(b"a", 0)]);
        assert!(top.list().len() <= top.shape().k as usize);
    }
    assert!(saved(&top) == saved(&copy));
}

fn t_digest(words: &[&[u8]]) -> Result<TDigest> {
    use t_digest::syntax;
    assert_is_text(syntax::Merge::parse(words));
    let mut digest = TDigest::new(syntax::creation(words.first_chunk())?, &SMALL)?;
    let mut values = Batch::new();
    syntax::each(
        words.get(2..).unwrap_or_default(),
        syntax::value,
        &mut values,
    )?;
    digest.add(&values)?;
    Ok(digest)
}

fn exercise_t_digest(mut digest: TDigest) {
    for _ in 0..2 {
        let info = digest.info();
        // Greater weights are rounded when they are saved.
        if info.merged_weight + info.unmerged_weight < 1 << 52 {
            survives(&mut digest);
        }
        TDigest::load(&mut &saved(&digest)[..], TDigest::TYPES[0], 0, &Unlimited).unwrap();
        let (summary, range) = (digest.summary(), digest.min()..=digest.max());
        for fraction in [0.0, 0.01, 0.5, 0.999] {
            let value = summary.quantile(fraction);
            let is_sound = range.contains(&value)
                && (0.0..=1.0).contains(&summary.cdf(value))
                && summary.trimmed_mean(fraction, 1.0).is_finite();
            assert!(is_sound || range.is_empty());
        }
        let Ok(sum) = TDigest::merged(3, &[&digest, &digest], &SMALL) else {
            return;
        };
        digest = sum;
        digest.add(&[1.5, f64::MAX]).ok();
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let both = |(kind, line): (u8, &str)| {
        let words = split(line.as_bytes());
        let stored = match kind {
            COUNT_MIN => saved(&count_min(&words).unwrap()),
            TOP_K => saved(&top_k(&words).unwrap()),
            _ => saved(&t_digest(&words).unwrap()),
        };
        [seed(kind, line), seed(kind + 1, stored)]
    };
    LINES.into_iter().flat_map(both).collect()
}
