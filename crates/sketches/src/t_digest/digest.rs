//! Building a digest: adding, compressing and merging.

use std::cell::{OnceCell, RefCell};

use bloomrange_base::{Error, Limit, NoMemory, Result};

use super::nodes::{Node, compress, interleave};
use super::summary::Summary;
use super::values::Values;

/// One compression then sorts 600,000 values, which takes about 10 ms.
pub(super) const MAX_COMPRESSION: u64 = 100_000;
/// Weights are replied as signed numbers.
pub(super) const MAX_WEIGHT: u64 = i64::MAX as u64;
const OVERFLOW: &str = "ERR T-Digest: overflow detected";

#[derive(Clone)]
pub struct TDigest {
    pub(super) compression: u64,
    /// `f64::MAX` while it is empty, and `max` is then `f64::MIN`.
    pub(super) min: f64,
    pub(super) max: f64,
    pub(super) compressions: u64,
    /// Of all nodes and values.
    pub(super) weight: u64,
    /// In order of their means.
    pub(super) merged: Box<[Node]>,
    /// Unmerged nodes that a merge or a load brought, in order of their means.
    pub(super) adopted: Box<[Node]>,
    /// Unmerged nodes of weight 1, which came after all the others.
    pub(super) values: RefCell<Values>,
    /// Made by the first read after a write. Nothing that is saved or added later depends on it.
    pub(super) summary: OnceCell<Summary>,
}

/// What `TDIGEST.INFO` tells.
#[derive(Debug, PartialEq, Eq)]
pub struct Info {
    pub compression: u64,
    pub capacity: u64,
    pub merged_nodes: u64,
    pub unmerged_nodes: u64,
    pub merged_weight: u64,
    pub unmerged_weight: u64,
    pub compressions: u64,
}

pub(super) fn capacity(compression: u64) -> u64 {
    compression.saturating_mul(6).saturating_add(10)
}

pub(super) fn total_weight(nodes: &[Node]) -> u64 {
    let total = (nodes.iter()).fold(0_u64, |sum, node| sum.saturating_add(node.weight as u64));
    total.min(MAX_WEIGHT)
}

/// The least and the greatest of two such pairs. With no NaN to allow for, each is one instruction.
#[inline(always)]
fn widened(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    (
        if b.0 < a.0 { b.0 } else { a.0 },
        if b.1 > a.1 { b.1 } else { a.1 },
    )
}

impl TDigest {
    pub fn new(compression: u64, limit: &impl Limit) -> Result<Self> {
        Self::admitted(
            compression,
            MAX_COMPRESSION,
            "ERR T-Digest: allocation failed",
            limit,
        )
    }

    /// It takes memory as values come, but asks now for all that it may take.
    pub(super) fn admitted(
        compression: u64,
        most: u64,
        refusal: &'static str,
        limit: &impl Limit,
    ) -> Result<Self> {
        let bytes = capacity(compression).checked_mul(size_of::<Node>() as u64);
        (bytes.ok_or(NoMemory::Unavailable(u64::MAX)))
            .and_then(|bytes| limit.admit(0, bytes))
            .or(Err(refusal))?;
        if compression > most && limit.binds() {
            return Err(Error::because(format_args!(
                "T-Digest: the compression may be at most {most}"
            )));
        }
        Ok(Self::empty(compression))
    }

    fn empty(compression: u64) -> Self {
        Self {
            compression,
            min: f64::MAX,
            max: f64::MIN,
            compressions: 0,
            weight: 0,
            merged: Box::default(),
            adopted: Box::default(),
            values: RefCell::default(),
            summary: OnceCell::new(),
        }
    }

    pub fn reset(&mut self) {
        *self = Self::empty(self.compression);
    }

    pub fn compression(&self) -> u64 {
        self.compression
    }

    /// NaN if it is empty.
    pub fn min(&self) -> f64 {
        if self.weight > 0 { self.min } else { f64::NAN }
    }

    /// NaN if it is empty.
    pub fn max(&self) -> f64 {
        if self.weight > 0 { self.max } else { f64::NAN }
    }

    pub fn info(&self) -> Info {
        let values = self.values.borrow().len() as u64;
        let unmerged_weight = (total_weight(&self.adopted) + values).min(self.weight);
        Info {
            compression: self.compression,
            capacity: capacity(self.compression),
            merged_nodes: self.merged.len() as u64,
            unmerged_nodes: self.unmerged_nodes() as u64,
            merged_weight: self.weight - unmerged_weight,
            unmerged_weight,
            compressions: self.compressions,
        }
    }

    /// The values are finite, and none is -0.
    #[inline]
    pub fn add(&mut self, mut values: &[f64]) -> Result {
        if values.len() as u64 > MAX_WEIGHT - self.weight {
            return Err(OVERFLOW.into());
        }
        self.summary.take();
        (self.min, self.max) = values.iter().fold((self.min, self.max), |ends, &value| {
            widened(ends, (value, value))
        });
        while !values.is_empty() {
            let (now, later) = values.split_at(self.make_room().min(values.len()));
            let most = capacity(self.compression) as usize;
            self.values.get_mut().extend(now, most);
            self.weight += now.len() as u64;
            values = later;
        }
        Ok(())
    }

    /// A new digest of all that the inputs hold.
    pub fn merged(compression: u64, inputs: &[&Self], limit: &impl Limit) -> Result<Self> {
        const REFUSAL: &str = "ERR T-Digest: allocation of destination digest failed";
        // A digest that came from RedisBloom may be past our limit, and can still be merged.
        let most = inputs
            .iter()
            .map(|input| input.compression)
            .fold(MAX_COMPRESSION, u64::max);
        let mut sum = Self::admitted(compression, most, REFUSAL, limit)?;
        let weights = inputs.iter().map(|input| u128::from(input.weight));
        if weights.sum::<u128>() > MAX_WEIGHT.into() {
            return Err(OVERFLOW.into());
        }
        for input in inputs {
            sum.compress();
            (sum.min, sum.max) = widened((sum.min, sum.max), (input.min, input.max));
            let mut nodes = input.summary().nodes();
            while !nodes.is_empty() {
                let (now, later) = nodes.split_at(sum.make_room().min(nodes.len()));
                // A lone node is never compressed, so one may be here still.
                sum.adopted = interleave(&sum.adopted, now.iter().copied()).into();
                sum.weight = (sum.weight + total_weight(now)).min(MAX_WEIGHT);
                nodes = later;
            }
        }
        Ok(sum)
    }

    /// What answers questions: the digest as a compression would leave it.
    #[inline]
    pub fn summary(&self) -> &Summary {
        (self.summary).get_or_init(|| Summary::new(self.compressed_nodes(), self.min, self.max))
    }

    pub(super) fn unmerged_nodes(&self) -> usize {
        self.adopted.len() + self.values.borrow().len()
    }

    /// Compresses if the digest is full, and returns how many nodes it takes before it is again.
    #[inline]
    fn make_room(&mut self) -> usize {
        let room = |digest: &Self| {
            let nodes = digest.merged.len() + digest.unmerged_nodes();
            (capacity(digest.compression) as usize - 1).saturating_sub(nodes)
        };
        if room(self) == 0 {
            self.compress();
        }
        room(self).max(1)
    }

    fn is_compressed(&self) -> bool {
        self.unmerged_nodes() == 0 || self.weight == 1
    }

    pub(super) fn compress(&mut self) {
        if !self.is_compressed() {
            self.merged = self.compressed_nodes().into();
            self.adopted = Box::default();
            self.values.get_mut().clear();
            self.compressions = (self.compressions + 1).min(MAX_WEIGHT);
        }
    }

    /// Every node in order, with `unmerged` applied to those that are.
    #[inline]
    pub(super) fn sorted_nodes(&self, unmerged: impl Fn(Node) -> Node) -> Vec<Node> {
        let mut values = self.values.borrow_mut();
        let values = values.sorted().map(Node::single).map(&unmerged);
        match &*self.adopted {
            [] => interleave(&self.merged, values),
            adopted => interleave(
                &interleave(&self.merged, adopted.iter().copied().map(&unmerged)),
                values,
            ),
        }
    }

    fn compressed_nodes(&self) -> Vec<Node> {
        let nodes = self.sorted_nodes(|node| node);
        match self.is_compressed() {
            true => nodes,
            false => compress(&nodes, self.compression, self.weight as f64),
        }
    }
}
