//! `export`.

use anyhow::{Context, Result};
use bloomrange_base::Unlimited;
use bloomrange_iptable::Stored;

use super::print;
use crate::args::Connection;
use crate::record_json::write_members;
use crate::server::Kind;
use crate::show::{byte_bar, quoted};

const PRINT_BYTES: usize = 256 << 10;

/// Goes by chunks and not IPRANGE.SCAN: they cost the server far less, and a table that is replaced
/// meanwhile gives an error, before anything is printed, where a scan would mix the two.
pub fn run(key: &[u8], connection: &Connection) -> Result<()> {
    let mut server = connection.open()?;
    server.require(key, Kind::Table)?;
    let mut stored: Option<Stored> = None;
    let bar = byte_bar(format!("fetching {}", quoted(key)), None);
    server.dump(key, Kind::Table, |cursor, chunk| {
        bar.inc(chunk.len() as u64);
        match &mut stored {
            Some(stored) => stored.load_chunk(Some(cursor as u64), chunk, &Unlimited)?,
            None => {
                stored = Some(Stored::from_first_chunk(
                    Some(cursor as u64),
                    chunk,
                    &Unlimited,
                )?)
            }
        }
        Ok(())
    })?;
    drop(bar);
    let table = stored.as_ref().and_then(Stored::table);
    let table = table.context("the table was deleted while it was being fetched")?;

    let (now, mut out) = (bloomrange_import::now(), Vec::new());
    for entry in table.entries_after(None).filter(|entry| entry.is_live(now)) {
        out.push(b'{');
        write_members(
            &mut out,
            entry.range.text().as_bytes(),
            entry.expires_at,
            entry.fields,
        )?;
        out.extend_from_slice(b"}\n");
        if out.len() >= PRINT_BYTES {
            print(&mut out)?;
        }
    }
    print(&mut out)
}
