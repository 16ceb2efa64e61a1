//! The values that wait for a compression. Their order means nothing, so a read may sort them.

use bloomrange_base::Defragmenter;

/// So many new values are put in their places one by one.
const FEW: usize = 16;
const RADIX_FROM: usize = 128;

#[derive(Clone, Default)]
pub struct Values {
    /// Integers that are in the order of their values, and sort faster than doubles.
    keys: Box<[i64]>,
    length: usize,
    /// So many at the start are in order.
    sorted: usize,
}

/// Turns a double's bits into its key, and back.
#[inline(always)]
fn flip(bits: i64) -> i64 {
    bits ^ ((bits >> 63).cast_unsigned() >> 1).cast_signed()
}

/// All but the last key are in order.
fn insert_last(keys: &mut [i64]) {
    let last = keys.len() - 1;
    let key = keys[last];
    let place = keys[..last].partition_point(|&other| other <= key);
    keys.copy_within(place..last, place + 1);
    keys[place] = key;
}

/// A radix sort by the 16 highest bits in which the keys differ, which leaves few to compare.
fn sort(keys: &mut [i64]) {
    if !(RADIX_FROM..=u32::MAX as usize).contains(&keys.len()) {
        return keys.sort_unstable();
    }
    let (least, most) = (keys.iter()).fold((i64::MAX, i64::MIN), |(least, most), &key| {
        (least.min(key), most.max(key))
    });
    let shift = 48_u32.saturating_sub(most.abs_diff(least).leading_zeros());
    let digits =
        |key: i64| ((key.wrapping_sub(least).cast_unsigned() >> shift) as u16).to_le_bytes();
    let mut places = [[0_u32; 256]; 2];
    for &key in &*keys {
        let [low, high] = digits(key);
        places[0][usize::from(low)] += 1;
        places[1][usize::from(high)] += 1;
    }
    let mut pass = |digit: usize, from: &[i64], to: &mut [i64]| {
        let (places, mut start) = (&mut places[digit], 0);
        for place in &mut *places {
            start += std::mem::replace(place, start);
        }
        for &key in from {
            let place = &mut places[usize::from(digits(key)[digit])];
            to[*place as usize] = key;
            *place += 1;
        }
    };
    let mut spare = vec![0; keys.len()];
    pass(0, keys, &mut spare);
    pass(1, &spare, keys);
    let mut next = 1;
    while let Some(offset) = keys[next - 1..]
        .windows(2)
        .position(|pair| pair[0] > pair[1])
    {
        let (found, shared) = (next + offset, digits(keys[next + offset]));
        let is_alike = |key: &&i64| digits(**key) == shared;
        let start = found - keys[..found].iter().rev().take_while(is_alike).count();
        next = found + keys[found..].iter().take_while(is_alike).count();
        keys[start..next].sort_unstable();
    }
}

impl Values {
    pub fn len(&self) -> usize {
        self.length
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.keys)
    }

    /// It grows by doubling, but not past `most` unless it must.
    #[inline]
    pub fn extend(&mut self, values: &[f64], most: usize) {
        let length = self.length + values.len();
        if length > self.keys.len() {
            let room = (2 * self.keys.len()).max(8).min(most).max(length);
            let mut keys = std::mem::take(&mut self.keys).into_vec();
            keys.reserve_exact(room - keys.len());
            keys.resize(room, 0);
            self.keys = keys.into();
        }
        for (key, value) in self.keys[self.length..length].iter_mut().zip(values) {
            *key = flip(value.to_bits().cast_signed());
        }
        self.length = length;
    }

    pub fn clear(&mut self) {
        (self.length, self.sorted) = (0, 0);
    }

    pub fn sorted(&mut self) -> impl ExactSizeIterator<Item = f64> {
        let keys = &mut self.keys[..self.length];
        match self.length - self.sorted {
            ..=FEW => (self.sorted..self.length).for_each(|new| insert_last(&mut keys[..=new])),
            _ => sort(keys),
        }
        self.sorted = self.length;
        (keys.iter()).map(|&key| f64::from_bits(flip(key).cast_unsigned()))
    }

    pub fn defragment(&mut self, defragmenter: &mut impl Defragmenter) {
        defragmenter.move_slice(&mut self.keys);
    }
}
