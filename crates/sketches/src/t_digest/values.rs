//! The values that wait for a compression. Their order means nothing, so a read may sort them.

use bloomrange_base::Defragmenter;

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

    pub fn sorted(&mut self) -> impl Iterator<Item = f64> {
        let keys = &mut self.keys[..self.length];
        match self.length - self.sorted {
            0 => {}
            // The stable sort finds the run that is in order already.
            new if new < self.sorted => keys.sort(),
            _ => keys.sort_unstable(),
        }
        self.sorted = self.length;
        (keys.iter()).map(|&key| f64::from_bits(flip(key).cast_unsigned()))
    }

    pub fn defragment(&mut self, defragmenter: &mut impl Defragmenter) {
        defragmenter.move_slice(&mut self.keys);
    }
}
