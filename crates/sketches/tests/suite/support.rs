use bloomrange_base::{AtMost, Reallocate, Result, Value};

pub const LIMIT: AtMost = AtMost(64 << 20);

pub fn saved(value: &impl Value) -> Vec<u8> {
    let mut rdb = Vec::new();
    value.save(&mut rdb);
    rdb
}

pub fn load<V: Value>(mut rdb: &[u8]) -> Result<V> {
    V::load(&mut rdb, V::TYPES[0], 0, &LIMIT)
}

/// The value after it has been saved, loaded, copied and moved.
pub fn reloaded<V: Value>(value: &V) -> V {
    let mut copy = load::<V>(&saved(value)).unwrap().try_clone().unwrap();
    let mut cursor = Some(0);
    while let Some(from) = cursor {
        cursor = copy.defragment(from, &mut Reallocate);
    }
    copy
}

/// Cuts the stored value everywhere, and damages it in many ways. What still loads is exercised.
pub fn damage<V: Value>(value: &V, exercise: impl Fn(&mut V)) {
    let whole = saved(value);
    for length in 0..whole.len() {
        assert!(load::<V>(&whole[..length]).is_err(), "cut at {length}");
    }
    assert!(V::load(&mut &whole[..], V::TYPES[0], 1, &LIMIT).is_err());
    let doubles = [f64::NAN, f64::INFINITY, f64::MAX, f64::MIN, 9e18, 0.5, -1.0];
    let numbers = [0, 1, 1 << 32, 1 << 62, u64::MAX];
    let extremes = [&doubles.map(f64::to_bits)[..], &numbers].concat();
    let (mut random, mut loaded) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..20_000 {
        let mut rdb = whole.clone();
        for _ in 0..random.usize(1..4) {
            let field = random.choice(rdb.as_chunks_mut::<8>().0).unwrap();
            match random.bool() {
                true => *field = random.choice(&extremes).unwrap().to_le_bytes(),
                false => field[random.usize(..8)] = random.u8(..),
            }
        }
        if let Ok(mut value) = load::<V>(&rdb) {
            exercise(&mut value);
            reloaded(&value);
            loaded += 1;
        }
    }
    assert!(loaded > 100);
}

/// Draws ranks from 0, each as often as one over its place.
pub fn zipf(items: usize, seed: u64) -> impl Iterator<Item = usize> {
    let mut sum = 0.0;
    let mut add = |rank| {
        sum += 1.0 / rank as f64;
        sum
    };
    let bounds: Vec<f64> = (1..=items).map(&mut add).collect();
    let mut random = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(move || {
        let draw = random.f64() * sum;
        bounds.partition_point(|&bound| bound < draw)
    })
}
