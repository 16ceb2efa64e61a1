//! Nodes, and the compression that merges them.
//!
//! The arithmetic is RedisBloom's, step for step, so that both give the same digits.

use std::f64::consts::PI;

/// A mean is finite and never -0, so that means have one order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    pub mean: f64,
    /// A whole number, at least 1.
    pub weight: f64,
}

impl Node {
    #[inline(always)]
    pub fn single(mean: f64) -> Self {
        Self { mean, weight: 1.0 }
    }

    /// `next` has no lesser mean.
    #[inline(always)]
    fn absorb(self, next: Self) -> Self {
        let weight = self.weight + next.weight;
        let mut mean = self.mean + (next.mean - self.mean) * next.weight / weight;
        if mean > next.mean {
            // Overflow or rounding took it there.
            std::hint::cold_path();
            let blend = self.mean * (self.weight / weight) + next.mean * (next.weight / weight);
            mean = blend.max(self.mean).min(next.mean) + 0.0;
        }
        Self { mean, weight }
    }
}

/// Two sorted runs as one, with the first run's nodes first on a tie.
#[inline]
pub fn interleave(mut first: &[Node], second: impl ExactSizeIterator<Item = Node>) -> Vec<Node> {
    let mut both = Vec::with_capacity(first.len() + second.len());
    for node in second {
        while let Some((&earlier, rest)) = first.split_first().filter(|it| it.0.mean <= node.mean) {
            both.push(earlier);
            first = rest;
        }
        both.push(node);
    }
    both.extend(first);
    both
}

/// Merges the neighbours that may be. `total` is their weight, and is above 1.
pub fn compress(sorted: &[Node], compression: u64, total: f64) -> Vec<Node> {
    let scale = compression as f64 / (2.0 * PI * total * libm::log(total));
    let room_at = |weight: f64| weight / total * (1.0 - weight / total);
    // Which nodes merge depends only on their weights.
    let mut groups: Vec<&[Node]> = Vec::with_capacity(sorted.len().min(compression as usize + 10));
    let (mut rest, mut before) = (sorted, 0.0);
    while let Some((first, others)) = rest.split_first() {
        let (room, mut weight) = (room_at(before), first.weight);
        let joins = |node: &&Node| {
            let both = weight + node.weight;
            let fits = both * scale <= room && both * scale <= room_at(before + both);
            if fits {
                weight = both;
            }
            fits
        };
        let (group, later) = rest.split_at(1 + others.iter().take_while(joins).count());
        groups.push(group);
        (rest, before) = (later, before + weight);
    }
    // Each step of a mean waits for the last one's division, so two means are worked out side by side.
    let mut merged = Vec::with_capacity(groups.len());
    let absorb_all = |node: Node, rest: &[Node]| rest.iter().copied().fold(node, Node::absorb);
    let (pairs, odd) = groups.as_chunks();
    for [left, right] in pairs {
        let (mut a, mut b, shared) = (left[0], right[0], left.len().min(right.len()));
        for step in 1..shared {
            (a, b) = (a.absorb(left[step]), b.absorb(right[step]));
        }
        merged.extend([
            absorb_all(a, &left[shared..]),
            absorb_all(b, &right[shared..]),
        ]);
    }
    merged.extend(odd.iter().map(|group| absorb_all(group[0], &group[1..])));
    merged
}
