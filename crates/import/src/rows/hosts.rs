//! Tells an inventory of hosts from a list of networks.
//!
//! `web1,192.0.2.10,255.255.255.0` gives a host and the mask of its network. Read as a network, it
//! would name all of 192.0.2.0/24 `web1`. The sign is two different addresses in one network.

use std::net::IpAddr;

use anyhow::{Result, bail};
use bloomrange_iptable::{Range, RecordId};

use crate::columns::Bounds;
use crate::show::counted;
use crate::text::notation::{address, cidr_parts};

#[derive(Default)]
pub struct Hosts {
    /// The first row of each network that was not written by its first address.
    seen: foldhash::HashMap<Range, (IpAddr, RecordId)>,
    neighbours: Option<[IpAddr; 2]>,
    /// How many rows were so written, and the one with the shortest prefix.
    rows: u64,
    widest: Option<(u32, IpAddr, Range)>,
}

impl Hosts {
    /// The address that a network is written by, if that is not its first. `cell` is the first of
    /// the row's bounds, and `network` what they were read as.
    #[inline]
    pub fn observe_bits(&mut self, bounds: Bounds, cell: &[u8], network: Range) -> Option<IpAddr> {
        let written = match bounds {
            _ if network.first_bits() == network.last_bits() => None,
            Bounds::Masked(..) => address(cell),
            // The commonest CIDR is spared a second parse.
            Bounds::Range(_) if cell.ends_with(b".0/24") => None,
            Bounds::Range(_) => cidr_parts(cell).map(|(start, _)| start),
            Bounds::StartEnd(..) | Bounds::Sized(..) => None,
        };
        let host = written.filter(|&written| written != network.first())?;
        self.rows += 1;
        // Prefix lengths compare across the families, where sizes would always favour IPv6.
        let host_bits = (network.last_bits() - network.first_bits()).count_ones();
        let prefix = if host.is_ipv4() { 32 } else { 128 } - host_bits;
        if self.widest.is_none_or(|(shortest, ..)| prefix < shortest) {
            self.widest = Some((prefix, host, network));
        }
        Some(host)
    }

    pub fn observe(&mut self, bounds: Bounds, host: IpAddr, network: Range, record: RecordId) {
        let (other, its_record) = *self.seen.entry(network).or_insert((host, record));
        // Blocklists do ban a network as `offender/24`, and lose nothing if the records agree.
        let is_a_ban = matches!(bounds, Bounds::Range(_)) && its_record == record;
        if other != host && !is_a_ban {
            self.neighbours.get_or_insert([other, host]);
        }
    }

    /// A mistyped prefix length shows only in this way.
    pub fn note(&self, file: &str) -> Option<String> {
        let ((prefix, host, network), rows) = (self.widest?, counted(self.rows, "row"));
        Some(format!(
            "{file} has {rows} whose address is not the first of its network, and the whole \
             network was taken; the widest is {host}/{prefix}, which is {network}"
        ))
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
