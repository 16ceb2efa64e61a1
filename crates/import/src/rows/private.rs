//! Notes a blocklist that holds addresses which are not on the internet, as some do on purpose.

use bloomrange_iptable::Range;

use super::exclude::without;
use crate::show::listed;

const NETWORKS: [&str; 9] = [
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "::1/128",
    "fc00::/7",
    "fe80::/10",
];

pub struct PrivateRanges {
    /// The parts of each network that `--exclude` leaves in, until a row is found there.
    watched: Vec<(usize, Range)>,
    held: [bool; NETWORKS.len()],
}

impl PrivateRanges {
    pub fn new(excluded: &[Range]) -> Self {
        let parts = NETWORKS.iter().enumerate().flat_map(|(index, text)| {
            let network = text.parse().expect("these are valid ranges");
            let parts = without(network, excluded).into_iter();
            parts.map(move |part| (index, part))
        });
        Self {
            watched: parts.collect(),
            held: Default::default(),
        }
    }

    #[inline]
    pub fn observe(&mut self, range: Range) {
        while let Some(at) = self
            .watched
            .iter()
            .position(|(_, part)| part.overlaps(range))
        {
            self.held[self.watched.swap_remove(at).0] = true;
        }
    }

    pub fn note(&self) -> Option<String> {
        let held = NETWORKS.iter().zip(self.held).filter(|(_, held)| *held);
        let held: Vec<_> = held.map(|(text, _)| text).collect();
        Some(format!(
            "the list holds private addresses, in {}; to keep your own network out of it, add \
             --exclude {}",
            listed(&held),
            held.first()?
        ))
    }
}
