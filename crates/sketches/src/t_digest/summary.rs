//! Answers from a compressed digest.
//!
//! A node's weight is taken to lie half on each side of its mean, and is spread evenly from there
//! to the next mean. A node of weight 1 is an exact value, and is not spread.

use super::nodes::Node;

#[derive(Clone)]
pub struct Summary {
    nodes: Vec<Node>,
    /// The weight before each node.
    before: Vec<f64>,
    total: f64,
    min: f64,
    max: f64,
}

impl Summary {
    pub(super) const NODE_BYTES: usize = size_of::<Node>() + size_of::<f64>();

    pub(super) fn new(nodes: Vec<Node>, min: f64, max: f64) -> Self {
        let mut total = 0.0;
        let pass = |node: &Node| {
            let before = total;
            total += node.weight;
            before
        };
        Self {
            before: nodes.iter().map(pass).collect(),
            nodes,
            total,
            min,
            max,
        }
    }

    pub(super) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    fn centre(&self, node: usize) -> f64 {
        self.before[node] + self.nodes[node].weight / 2.0
    }

    /// The weight on each side of a node's centre that is not spread.
    fn exact(&self, node: usize) -> f64 {
        if self.nodes[node].weight == 1.0 {
            0.5
        } else {
            0.0
        }
    }

    /// The value that this fraction of all values lies below. NaN if there are none.
    pub fn quantile(&self, fraction: f64) -> f64 {
        let Some(last) = self.nodes.len().checked_sub(1) else {
            return f64::NAN;
        };
        let target = fraction * self.total;
        if target < 1.0 || target < self.centre(0) {
            return self.min;
        }
        if target > self.total - 1.0 || target >= self.centre(last) {
            return self.max;
        }
        let holder = self.before.partition_point(|&before| before <= target) - 1;
        let i = holder - usize::from(target < self.centre(holder));
        let (low, high) = (self.nodes[i].mean, self.nodes[i + 1].mean);
        let past_low = target - self.centre(i) - self.exact(i);
        let to_high = self.centre(i + 1) - target - self.exact(i + 1);
        if past_low < 0.0 {
            return low;
        }
        if to_high <= 0.0 {
            return high;
        }
        let span = to_high + past_low;
        let mut value = (low * to_high + high * past_low) / span;
        if !value.is_finite() {
            value = low * (to_high / span) + high * (past_low / span);
        }
        value.max(low).min(high)
    }

    /// The fraction of all values that lie below this one, with half of those equal to it.
    pub fn cdf(&self, value: f64) -> f64 {
        if self.nodes.is_empty() {
            return f64::NAN;
        }
        if value < self.min || value > self.max {
            return f64::from(value > self.max);
        }
        let next = self.nodes.partition_point(|node| node.mean < value);
        if self.nodes.get(next).is_some_and(|node| node.mean == value) {
            if next + 1 == self.nodes.len() {
                return 1.0 - 0.5 / self.total;
            }
            let end = self.nodes.partition_point(|node| node.mean <= value);
            let equal = self.before.get(end).unwrap_or(&self.total) - self.before[next];
            return (self.before[next] + equal / 2.0) / self.total;
        }
        // The least and the greatest value stand in where there is no node on one side.
        let (low, start) = next.checked_sub(1).map_or((self.min, 0.0), |i| {
            (self.nodes[i].mean, self.centre(i) + self.exact(i))
        });
        let (high, end) = (self.nodes.get(next)).map_or((self.max, self.total), |node| {
            (node.mean, self.centre(next) - self.exact(next))
        });
        let mut spread = (end - start) * (value - low) / (high - low);
        if !(spread.is_finite() && (high - low).is_finite()) {
            spread = (end - start) * ((value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0));
        }
        (start + spread) / self.total
    }

    /// How many values are less: -1 below them all, and -2 if there are none.
    pub fn rank(&self, value: f64) -> i64 {
        match self.cdf(value) * self.total {
            _ if self.nodes.is_empty() => -2,
            _ if value < self.min => -1,
            // Halves round down.
            rank => rank as i64 + i64::from(rank.fract() > 0.5),
        }
    }

    /// How many values are greater: -1 above them all, and -2 if there are none.
    pub fn reverse_rank(&self, value: f64) -> i64 {
        match self.cdf(value) * self.total {
            _ if self.nodes.is_empty() => -2,
            _ if value > self.max => -1,
            rank => (self.total - rank.round()) as i64,
        }
    }

    /// The value that so many are less than.
    pub fn by_rank(&self, rank: u64) -> f64 {
        match rank as f64 {
            _ if self.nodes.is_empty() => f64::NAN,
            rank if rank >= self.total => f64::INFINITY,
            rank => self.quantile(rank / self.total),
        }
    }

    /// The value that so many are greater than.
    pub fn by_reverse_rank(&self, rank: u64) -> f64 {
        match rank as f64 {
            _ if self.nodes.is_empty() => f64::NAN,
            0.0 => self.max,
            rank if rank >= self.total => f64::NEG_INFINITY,
            rank => self.quantile((self.total - rank - 1.0) / self.total),
        }
    }

    /// The mean of the values between two quantiles, of which `low` is the lesser.
    pub fn trimmed_mean(&self, low: f64, high: f64) -> f64 {
        let start = (self.total * low).floor();
        // Two fractions may be so close that they give one rank.
        let end = (self.total * high).ceil().max(start + 1.0);
        let first = (self.before.partition_point(|&before| before <= start)).saturating_sub(1);
        let last = self
            .before
            .partition_point(|&before| before < end)
            .max(first + 1)
            .min(self.nodes.len());
        let counted = (first..last).map(|i| {
            let (Node { mean, weight }, before) = (self.nodes[i], self.before[i]);
            if i > first && i + 1 < last {
                return (mean, weight);
            }
            let cut = (start - before).max(0.0).min(weight);
            (mean, (end - before).min(weight - cut))
        });
        let (sum, count) = (counted.clone()).fold((0.0, 0.0), |(sum, count), (mean, times)| {
            (sum + mean * times, count + times)
        });
        if count == 0.0 {
            // There are no nodes, or so much weight that a rank of one more is the same double.
            return self.quantile(low);
        }
        if sum.is_finite() {
            return sum / count;
        }
        let mean: f64 = counted.map(|(mean, times)| mean * (times / count)).sum();
        mean.max(self.min).min(self.max)
    }
}
