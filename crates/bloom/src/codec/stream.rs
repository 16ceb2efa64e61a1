//! A filter's links in their stored order, and their bytes as one stream.

use std::ops::Range;

use bloomrange_base::chunk::cutter;
use bloomrange_base::unite;

use crate::blocked::Blocked;
use crate::chain::Chain;
use crate::filter::{Body, Filter};
use crate::link::Link;

/// Each blocked chain with its slice number.
pub fn chains(filter: &Filter) -> impl Iterator<Item = (u64, &Chain<Blocked>)> + Clone {
    let (plain, slices) = match &filter.body {
        Body::Blocked(chain) => (Some((0, chain)), &[][..]),
        Body::Window(window) => (None, &*window.slices),
        Body::Classic(_) => (None, &[][..]),
    };
    plain
        .into_iter()
        .chain(slices.iter().map(|slice| (slice.number, &slice.chain)))
}

pub fn blocked_links(filter: &Filter) -> impl Iterator<Item = &Link<Blocked>> {
    chains(filter).flat_map(|(_, chain)| &chain.links)
}

pub fn blocked_links_mut(body: &mut Body) -> Vec<&mut Link<Blocked>> {
    match body {
        Body::Blocked(chain) => chain.links.iter_mut().collect(),
        Body::Window(window) => window
            .slices
            .iter_mut()
            .flat_map(|slice| &mut slice.chain.links)
            .collect(),
        Body::Classic(_) => Vec::new(),
    }
}

impl Filter {
    /// The bytes of each link.
    pub fn arrays(&self) -> impl Iterator<Item = &[u8]> {
        let classic = if let Body::Classic(chain) = &self.body {
            &*chain.links
        } else {
            &[]
        };
        classic
            .iter()
            .map(Link::bytes)
            .chain(blocked_links(self).map(Link::bytes))
    }

    pub(super) fn arrays_mut(&mut self) -> Vec<&mut [u8]> {
        match &mut self.body {
            Body::Classic(chain) => chain.links.iter_mut().map(Link::bytes_mut).collect(),
            body => blocked_links_mut(body)
                .into_iter()
                .map(Link::bytes_mut)
                .collect(),
        }
    }

    pub(super) fn stream_length(&self) -> u64 {
        self.arrays().map(|array| array.len() as u64).sum()
    }

    /// That part of the links' bytes, a piece for each link that it touches.
    pub(super) fn stream(&self, range: Range<u64>) -> impl Iterator<Item = &[u8]> {
        let mut cut = cutter(range);
        self.arrays()
            .map(move |array| &array[cut(array.len())])
            .filter(|piece| !piece.is_empty())
    }

    pub(super) fn unite_at(&mut self, offset: u64, mut data: &[u8]) {
        let mut cut = cutter(offset..offset + data.len() as u64);
        for array in self.arrays_mut() {
            let range = cut(array.len());
            let (piece, rest) = data.split_at(range.len());
            unite(&mut array[range], piece);
            data = rest;
        }
    }
}
