//! Building a value under a temporary key, and swapping it in.

use anyhow::{Result, ensure};
use bloomrange_base::catalog::StoredType;
use bloomrange_import::show::quoted;
use redis::{Cmd, Value, cmd};

use super::client::Server;
use super::keys::command_for;
use super::pool::Ticket;
use super::request::{Request, slot_of_whole};
use super::retries::Retries;

const MARK: &str = ":bloomrange-tmp:";

/// How long a temporary key outlives its last chunk, if this process is killed.
const LIFETIME_SECONDS: u64 = 120;

pub fn is_staged(key: &[u8]) -> bool {
    memchr::memmem::find(key, MARK.as_bytes()).is_some()
}

/// A name in the key's cluster slot. Adding a hash tag would fail for names with stray braces, and
/// this name also falls under any ACL pattern for the key's prefix.
///
/// A hash tag in the key stays the tag. Without one, the slot is a CRC of the whole name, which is
/// linear, so an ending can be found that brings it back to the key's.
fn temporary_name(key: &[u8]) -> Vec<u8> {
    let letters = || [(); 6].map(|()| fastrand::alphanumeric() as u8);
    let start = [key, MARK.as_bytes(), &letters()].concat();
    let wanted = slot_of_whole(key) ^ slot_of_whole(&[&start[..], &[0; 6]].concat());
    loop {
        let ending = letters();
        if slot_of_whole(&ending) == wanted {
            return [&start[..], &ending].concat();
        }
    }
}

/// A value on its way to `key`. Dropping it before the swap removes what has arrived.
pub struct Staged<'a> {
    pub server: &'a mut Server,
    pub name: Vec<u8>,
    key: &'a [u8],
    /// The chunk that the server is working on while the next is made.
    in_flight: Option<(Ticket, Request)>,
    exists: bool,
}

impl<'a> Staged<'a> {
    pub fn new(server: &'a mut Server, key: &'a [u8]) -> Self {
        Self {
            server,
            name: temporary_name(key),
            key,
            in_flight: None,
            exists: false,
        }
    }

    pub fn load_chunk(&mut self, stored: &StoredType, cursor: u64, chunk: &[u8]) -> Result<()> {
        let mut load = command_for(stored, "LOADCHUNK");
        self.write(load.arg(&self.name).arg(cursor).arg(chunk))
    }

    /// Sends a command for the temporary key and renews its TTL in one transaction, so that it is
    /// never without one.
    pub fn write(&mut self, command: &Cmd) -> Result<()> {
        let renew = cmd("EXPIRE").arg(&self.name).arg(LIFETIME_SECONDS).take();
        let request = Request::transaction(self.key, [command, &renew]);
        self.await_writes()?;
        self.exists = true;
        self.in_flight = Some((self.server.send(&request), request));
        Ok(())
    }

    pub fn await_writes(&mut self) -> Result<()> {
        if let Some((ticket, request)) = self.in_flight.take() {
            match self.server.receive(ticket, &request).value? {
                // An earlier swap that was redirected left a WATCH here, which this EXEC has cleared.
                Value::Nil => self.server.run::<Value>(&request)?,
                replies => self.server.convert(replies)?,
            };
        }
        Ok(())
    }

    /// Replaces the key in one step, with this TTL or none.
    ///
    /// `guard` may refuse, given the old value. With one, the swap happens only if that value has
    /// not changed since.
    pub fn swap(
        mut self,
        ttl_ms: Option<u64>,
        guard: Option<impl Fn(&mut Server) -> Result<()>>,
    ) -> Result<()> {
        self.await_writes()?;
        let (server, name, key) = (&mut *self.server, &self.name, self.key);
        let lifetime = match ttl_ms {
            Some(ttl) => cmd("PEXPIRE").arg(key).arg(ttl).take(),
            None => cmd("PERSIST").arg(key).take(),
        };
        // RENAME alone would free the old value on the server's main thread.
        let unlink = cmd("UNLINK").arg(key).take();
        let rename = cmd("RENAME").arg(name).arg(key).take();
        let swap = Request::transaction(key, [&unlink, &rename, &lifetime]);
        let mut retries = Retries::default();
        loop {
            // Were the new value evicted or expired, RENAME would fail after UNLINK had run.
            server.call::<()>(cmd("WATCH").arg(name))?;
            let watching = (server.last_route.clone(), server.pool.losses);
            if let Some(guard) = &guard {
                server.call::<()>(cmd("WATCH").arg(key))?;
                guard(server)?;
            }
            ensure!(
                server.type_of(name)?.is_some() && !server.has_doubtful_writes(),
                "the new value was evicted or deleted before the swap; nothing was changed"
            );
            // Sent once, on the connection that is watching, and never on another.
            if watching == (server.last_route.clone(), server.pool.losses) {
                let ((node, asking), _) = watching;
                let ticket = server.pool.send(&node, asking, &swap);
                match server.pool.receive(ticket) {
                    Ok(Value::Nil) => {}
                    Ok(replies) => break server.convert::<()>(replies)?,
                    Err(error) => drop(server.prepare_retry(error, &swap, &mut retries)?),
                }
            }
            ensure!(
                retries.another(),
                "{} keeps changing, so it was not replaced",
                quoted(key)
            );
        }
        self.exists = false;
        Ok(())
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        // If these fail too, the TTL removes the key.
        if self.exists && self.server.pool.failed.is_empty() {
            let _ = self.await_writes();
            let unwatch = Request::read(&cmd("UNWATCH")).at(self.key);
            let _ = self
                .server
                .run::<()>(&Request::write(cmd("UNLINK").arg(&self.name)));
            let _ = self.server.run::<()>(&unwatch);
        }
    }
}
