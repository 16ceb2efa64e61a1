//! Which node has a key: the one in the URL, the Sentinels' primary, or a slot's owner.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use bloomrange_import::show::{escaped, quoted};
use redis::{Value, cmd, from_redis_value, from_redis_value_ref};

use super::endpoint::Endpoint;
use super::errors::Refusal;
use super::pool::Pool;
use super::request::Request;
use super::url::Address;

pub struct Routes {
    /// Where a request goes until a redirect says otherwise. The address in the URL is kept as
    /// long as it serves, since it may be a tunnel, or the only name on a certificate.
    home: Address,
    slots: HashMap<u16, Address>,
    /// A cluster's nodes, to ask when one fails.
    nodes: Vec<Address>,
}

/// Slots from `first` to `last`, with their primary and then its replicas.
struct SlotRange {
    first: u16,
    last: u16,
    nodes: Vec<Address>,
}

impl Routes {
    pub fn discover(pool: &mut Pool) -> Result<Self> {
        let home = match &pool.endpoint.url.primary_name {
            Some(name) => ask_sentinels(&pool.endpoint, name)?,
            None => pool.endpoint.url.addresses[0].clone(),
        };
        pool.link(&home)?;
        // A user who may not list the nodes can still follow redirects.
        let ranges = pool.is_cluster.then(|| slot_ranges(pool, &home).ok());
        Ok(Self {
            nodes: distinct(ranges.iter().flatten().flatten().flat_map(|it| &it.nodes)),
            slots: HashMap::new(),
            home,
        })
    }

    pub fn node(&self, slot: u16) -> &Address {
        self.slots.get(&slot).unwrap_or(&self.home)
    }

    pub fn learn(&mut self, slot: u16, node: Address) {
        self.slots.insert(slot, node);
    }

    pub fn is_primary(&self, node: &Address) -> bool {
        match self.slots.is_empty() {
            true => self.home == *node,
            false => self.slots.values().any(|owner| owner == node),
        }
    }

    /// Asks again who the primaries are. If nobody answers, the routes stay as they are.
    pub fn refresh(&mut self, pool: &mut Pool) {
        if let Some(name) = &pool.endpoint.url.primary_name {
            self.home = ask_sentinels(&pool.endpoint, name).unwrap_or(self.home.clone());
            return;
        }
        // Another is asked first each time, so a node that is cut off cannot mislead for long.
        fastrand::shuffle(&mut self.nodes);
        let mut answers = self.nodes.iter().map(|node| slot_ranges(pool, node));
        if let Some(ranges) = answers.find_map(Result::ok) {
            self.nodes = distinct(ranges.iter().flat_map(|range| &range.nodes));
            for SlotRange { first, last, nodes } in ranges {
                (first..=last).for_each(|slot| self.learn(slot, nodes[0].clone()));
            }
        }
    }

    /// Each primary, with one of its slots.
    pub fn primaries(&mut self, pool: &mut Pool) -> Result<Vec<(u16, Address)>> {
        if !pool.is_cluster {
            return Ok(vec![(0, self.home.clone())]);
        }
        let mut primaries: Vec<(u16, Address)> = Vec::new();
        for SlotRange { first, last, nodes } in slot_ranges(pool, &self.node(0).clone())? {
            (first..=last).for_each(|slot| self.learn(slot, nodes[0].clone()));
            if !primaries.iter().any(|(_, known)| *known == nodes[0]) {
                primaries.push((first, nodes[0].clone()));
            }
        }
        Ok(primaries)
    }
}

/// The address of a cluster's node, which `from` gave as `host:port`.
pub fn named_node(from: &Address, named: &str) -> Result<Address> {
    let (host, port) = named.rsplit_once(':').unwrap_or_default();
    let port = port.parse().with_context(|| escaped(named))?;
    let host = match (host.trim_matches(['[', ']']), from) {
        ("", Address::Tcp { host: same, .. }) => same,
        (host, _) => host,
    };
    ensure!(
        !matches!(host, "" | "?"),
        "the cluster does not give the address of the node on port {port}"
    );
    let host = host.into();
    Ok(Address::Tcp { host, port })
}

fn slot_ranges(pool: &mut Pool, from: &Address) -> Result<Vec<SlotRange>> {
    let unexpected = || format!("{from} lists its slots in an unexpected shape");
    let node = |node: &Value| {
        let Some([host, Value::Int(port), ..]) = node.as_sequence() else {
            anyhow::bail!(unexpected());
        };
        let host: Option<String> = from_redis_value_ref(host)?;
        named_node(from, &format!("{}:{port}", host.unwrap_or_default()))
    };
    let range = |range: &Value| match range.as_sequence() {
        Some([first, last, primary, replicas @ ..]) => Ok(SlotRange {
            first: from_redis_value_ref(first)?,
            last: from_redis_value_ref(last)?,
            nodes: [node(primary)?]
                .into_iter()
                .chain(replicas.iter().flat_map(node))
                .collect(),
        }),
        _ => anyhow::bail!(unexpected()),
    };
    let reply = pool.call(from, &Request::read(cmd("CLUSTER").arg("SLOTS")))?;
    let ranges = reply.as_sequence().with_context(unexpected)?;
    ranges.iter().map(range).collect()
}

fn distinct<'a>(nodes: impl Iterator<Item = &'a Address>) -> Vec<Address> {
    nodes.fold(Vec::new(), |mut distinct, node| {
        if !distinct.contains(node) {
            distinct.push(node.clone());
        }
        distinct
    })
}

/// The first answer that any Sentinel gives, or the last one's error.
fn ask_sentinels(endpoint: &Endpoint, name: &str) -> Result<Address> {
    let ask = |sentinel: &Address| {
        let mut connection = endpoint.open_sentinel(sentinel)?;
        let mut question = cmd("SENTINEL");
        question.arg("GET-MASTER-ADDR-BY-NAME").arg(name);
        let reply = endpoint.call(sentinel, &mut connection, &question)?;
        if let Value::ServerError(error) = &reply {
            return Err(Refusal::new(error, sentinel).into());
        }
        let (host, port): (String, u16) = from_redis_value(reply).ok().with_context(|| {
            format!("the Sentinel {sentinel} knows no primary {}", quoted(name))
        })?;
        let host = host.into();
        anyhow::Ok(Address::Tcp { host, port })
    };
    let (first, others) = (&endpoint.url.addresses[0], &endpoint.url.addresses[1..]);
    others
        .iter()
        .fold(ask(first), |found, next| found.or_else(|_| ask(next)))
}
