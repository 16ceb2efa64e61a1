//! RedisBloom's stored form.
//!
//! ```text
//! doubles: compression, min, max
//! signed: capacity, merged nodes, unmerged nodes, compressions
//! doubles: merged weight, unmerged weight, each merged mean, each merged weight
//! ```
//!
//! The form has no place for unmerged nodes, so RedisBloom compresses before it saves. A copy made
//! that way drifts from its original once both take more values, as a new replica does. So we save
//! unmerged nodes in order among the merged, each with its weight raised to the next double. RedisBloom
//! drops that fraction, and has a valid digest with more nodes. We take it as the mark that it is.

use bloomrange_base::catalog::T_DIGEST;
use bloomrange_base::{Defragmenter, Limit, RdbReader, RdbWriter, Result, StoredType, Value};

use super::digest::{MAX_COMPRESSION, MAX_WEIGHT, TDigest, capacity, total_weight};
use super::nodes::Node;
use super::summary::Summary;
use crate::stored::check_version;

/// From here on a double has no fraction to hold a mark.
const UNMARKABLE: f64 = (1_u64 << 52) as f64;

fn marked(node: Node) -> Node {
    match node.weight {
        ..UNMARKABLE => Node {
            weight: node.weight.next_up(),
            ..node
        },
        _ => node,
    }
}

impl TDigest {
    /// Saves what RedisBloom would, from which it gives our answers to the last digit.
    pub fn save_compressed(&self, rdb: &mut impl RdbWriter) {
        let mut copy = self.clone();
        copy.compress();
        copy.save(rdb);
    }

    /// RedisBloom counts a lone value that it saves, but leaves out its node. Where the value was
    /// the least or the greatest, it is still known.
    fn restore_lost_value(&self, nodes: &mut Vec<Node>) {
        if nodes.first().is_none_or(|first| first.mean > self.min) {
            let node = Node::single(self.min);
            nodes.insert(0, if nodes.is_empty() { marked(node) } else { node });
        } else if nodes.last().is_some_and(|last| last.mean < self.max) {
            nodes.push(Node::single(self.max));
        } else {
            let middle = nodes.len() / 2;
            nodes[middle].weight += 1.0;
        }
    }

    fn load_nodes(&self, count: u64, rdb: &mut impl RdbReader) -> Result<Vec<Node>> {
        // It grows with what is really there, whatever the count says.
        let mut nodes = Vec::with_capacity(count.min(1024) as usize);
        let mut previous = self.min;
        for _ in 0..count {
            // RedisBloom's means can overflow.
            let mean = rdb.double()?;
            if !mean.is_nan() {
                previous = mean.max(self.min).min(self.max) + 0.0;
            }
            nodes.push(Node::single(previous));
        }
        for node in &mut nodes {
            node.weight = rdb.double()?;
            if !(0.0..=MAX_WEIGHT as f64).contains(&node.weight) {
                return Err("a weight is out of range".into());
            }
        }
        nodes.retain(|node| node.weight >= 1.0);
        nodes.sort_by(|a, b| a.mean.total_cmp(&b.mean));
        Ok(nodes)
    }
}

impl Value for TDigest {
    const TYPES: &'static [&'static StoredType] = &[&T_DIGEST];

    fn save(&self, rdb: &mut impl RdbWriter) {
        let nodes = self.sorted_nodes(marked);
        for number in [self.compression as f64, self.min, self.max] {
            rdb.double(number);
        }
        let capacity = capacity(self.compression);
        for number in [capacity, nodes.len() as u64, 0, self.compressions] {
            rdb.unsigned(number);
        }
        rdb.double(total_weight(&nodes) as f64);
        rdb.double(0.0);
        nodes.iter().for_each(|node| rdb.double(node.mean));
        nodes.iter().for_each(|node| rdb.double(node.weight));
    }

    fn load(
        rdb: &mut impl RdbReader,
        stored_type: &StoredType,
        version: u32,
        limit: &impl Limit,
    ) -> Result<Self> {
        check_version(stored_type, version)?;
        let (compression, min, max) = (rdb.double()?, rdb.double()?, rdb.double()?);
        let stored_capacity = rdb.unsigned()?;
        let compression = compression as u64;
        if compression == 0 || stored_capacity != capacity(compression) {
            return Err("the capacity does not match the compression".into());
        }
        let mut digest = Self::admitted(
            compression,
            MAX_COMPRESSION,
            "the compression takes too much memory",
            limit,
        )?;
        let (count, _unmerged) = (rdb.unsigned()?, rdb.unsigned()?);
        digest.compressions = rdb.unsigned()?.min(MAX_WEIGHT);
        let stored_weight = rdb.double()? + rdb.double()?;
        if count == 0 && stored_weight == 0.0 {
            return Ok(digest);
        }
        if !(min.is_finite() && max.is_finite() && min <= max) {
            return Err("the least or greatest value is out of range".into());
        }
        (digest.min, digest.max) = (min + 0.0, max + 0.0);
        let mut nodes = digest.load_nodes(count, rdb)?;
        if stored_weight < UNMARKABLE && stored_weight == total_weight(&nodes) as f64 + 1.0 {
            digest.restore_lost_value(&mut nodes);
        }
        if nodes.is_empty() {
            return Err("the digest has weight but no nodes".into());
        }
        digest.weight = total_weight(&nodes);
        let unmarked = |node: Node| Node {
            weight: node.weight.trunc(),
            ..node
        };
        let adopted = nodes.extract_if(.., |node| *node != unmarked(*node));
        digest.adopted = adopted.map(unmarked).collect();
        digest.merged = nodes.into();
        Ok(digest)
    }

    /// The same however the digest has been saved.
    fn digest(&self, mut digest: impl FnMut(&[u8])) {
        let mut rdb = Vec::new();
        self.save_compressed(&mut rdb);
        digest(&rdb);
    }

    /// It counts the summary whether or not that has been made, so that reads do not change it.
    fn memory(&self) -> u64 {
        let nodes = size_of_val(&*self.merged) + size_of_val(&*self.adopted);
        // A compression leaves no more than about so many.
        let most = self.compression as usize + 10;
        let summary = (self.merged.len() + self.unmerged_nodes()).min(most) * Summary::NODE_BYTES;
        (size_of::<Self>() + nodes + self.values.borrow().bytes() + summary) as u64
    }

    fn try_clone(&self) -> Option<Self> {
        Some(self.clone())
    }

    fn defragment(&mut self, _cursor: u64, defragmenter: &mut impl Defragmenter) -> Option<u64> {
        self.summary.take();
        defragmenter.move_slice(&mut self.merged);
        defragmenter.move_slice(&mut self.adopted);
        self.values.get_mut().defragment(defragmenter);
        None
    }
}
