//! Tells an inventory of hosts from a list of networks.
//!
//! `web1,192.0.2.10,255.255.255.0` gives a host and the mask of its network. Read as a network, it
//! would name all of 192.0.2.0/24 `web1`. The sign is two different addresses in one network.

use std::net::IpAddr;

use anyhow::{Result, bail};
use bloomrange_iptable::{Range, RecordId};

use crate::columns::Bounds;
use crate::text::notation::{address, cidr_parts};

#[derive(Default)]
pub struct Hosts {
    /// The first row of each network that was not written by its first address.
    seen: foldhash::HashMap<Range, (IpAddr, RecordId)>,
    neighbours: Option<[IpAddr; 2]>,
}

impl Hosts {
    /// `cell` is the first of the row's bounds, and `network` what they were read as.
    #[inline]
    pub fn observe(&mut self, bounds: Bounds, cell: &[u8], network: Range, record: RecordId) {
        let written = match bounds {
            _ if network.first_bits() == network.last_bits() => None,
            Bounds::Masked(..) => address(cell),
            // The commonest CIDR is spared a second parse.
            Bounds::Range(_) if cell.ends_with(b".0/24") => None,
            Bounds::Range(_) => cidr_parts(cell).map(|(start, _)| start),
            Bounds::StartEnd(..) | Bounds::Sized(..) => None,
        };
        if let Some(host) = written.filter(|&written| written != network.first()) {
            let (other, its_record) = *self.seen.entry(network).or_insert((host, record));
            // Blocklists do ban a network as `offender/24`, and lose nothing if the records agree.
            let is_a_ban = matches!(bounds, Bounds::Range(_)) && its_record == record;
            if other != host && !is_a_ban {
                self.neighbours.get_or_insert([other, host]);
            }
        }
    }

    pub fn check(&self) -> Result<()> {
        if let Some([one, other]) = self.neighbours {
            bail!(
                "different addresses fall into one network, so these may be hosts ({one} and \
                 {other}); name --columns. Hosts leave out the mask, as in name,ip,-,site. Networks \
                 name it, as in name,start,mask,site or name,range,site, or are written by their \
                 first address"
            );
        }
        Ok(())
    }
}
