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

/// Visits two sorted runs in order of their means, the first run's first on a tie.
#[inline(always)]
pub fn interleave(
    mut first: &[Node],
    second: impl Iterator<Item = Node>,
    mut visit: impl FnMut(Node),
) {
    for node in second {
        while let Some((&earlier, rest)) = first.split_first().filter(|it| it.0.mean <= node.mean) {
            visit(earlier);
            first = rest;
        }
        visit(node);
    }
    first.iter().copied().for_each(visit);
}

/// Takes nodes in order of their means, and merges those that may be.
pub struct Compressor {
    total: f64,
    scale: f64,
    /// The weight before `current`.
    before: f64,
    /// What `current` may weigh, times `scale`, going by where it starts.
    room: f64,
    current: Node,
    done: Vec<Node>,
}

impl Compressor {
    /// `total` is the weight of all that will come, and is above 1.
    pub fn new(compression: u64, total: f64, expected_nodes: usize) -> Self {
        Self {
            total,
            scale: compression as f64 / (2.0 * PI * total * libm::log(total)),
            before: 0.0,
            room: 0.0,
            // Has no room, so the first node takes its place.
            current: Node {
                mean: 0.0,
                weight: 0.0,
            },
            done: Vec::with_capacity(expected_nodes),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, node: Node) {
        let room_at = |weight: f64| weight / self.total * (1.0 - weight / self.total);
        let weight = self.current.weight + node.weight;
        let size = weight * self.scale;
        if size <= self.room && size <= room_at(self.before + weight) {
            self.current = self.current.absorb(node);
            return;
        }
        if self.current.weight > 0.0 {
            self.done.push(self.current);
        }
        self.before += self.current.weight;
        self.room = room_at(self.before);
        self.current = node;
    }

    pub fn finish(mut self) -> Vec<Node> {
        self.done.push(self.current);
        self.done
    }
}
