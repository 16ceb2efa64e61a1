//! Building a value under a temporary key, and swapping it in.

use anyhow::{Result, bail, ensure};
use crc16::{State, XMODEM};
use redis::{Value, cmd};

use super::{Kind, Request, Retries, Server};
use crate::show::quoted;

const SLOTS: u16 = 16_384;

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
    let slot = |bytes: &[u8]| State::<XMODEM>::calculate(bytes) % SLOTS;
    let letters = || [(); 6].map(|()| fastrand::alphanumeric() as u8);
    let start = [key, MARK.as_bytes(), &letters()].concat();
    let wanted = slot(key) ^ slot(&[&start[..], &[0; 6]].concat());
    loop {
        let ending = letters();
        if slot(&ending) == wanted {
            return [&start[..], &ending].concat();
        }
    }
}

/// A value on its way to `key`. Dropping it before the swap removes what has arrived.
pub struct Staged<'a> {
    pub server: &'a mut Server,
    pub name: Vec<u8>,
    key: &'a [u8],
    kind: Kind,
    /// The chunk that the server is working on while the next is made.
    in_flight: Option<Request>,
    exists: bool,
}

impl<'a> Staged<'a> {
    pub fn new(server: &'a mut Server, key: &'a [u8], kind: Kind) -> Self {
        Self {
            server,
            name: temporary_name(key),
            key,
            kind,
            in_flight: None,
            exists: false,
        }
    }

    /// Sends a chunk and renews the key's TTL in one transaction, so it is never without one.
    pub fn load(&mut self, cursor: i64, chunk: &[u8]) -> Result<()> {
        let request = Request::atomic(&[
            self.kind
                .command("LOADCHUNK")
                .arg(&self.name)
                .arg(cursor)
                .arg(chunk),
            cmd("EXPIRE").arg(&self.name).arg(LIFETIME_SECONDS),
        ]);
        self.await_chunks()?;
        self.exists = true;
        self.server.send(&request)?;
        self.in_flight = Some(request);
        Ok(())
    }

    pub fn await_chunks(&mut self) -> Result<()> {
        if let Some(request) = self.in_flight.take() {
            let mut replies = self.server.receive(&request)?;
            if replies == Value::Nil {
                // An earlier swap that was redirected left a WATCH here, which this EXEC has cleared.
                replies = self.server.exchange(&request)?;
            }
            replies
                .extract_error()
                .map_err(|error| self.server.explain(&error))?;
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
        self.await_chunks()?;
        let (name, key) = (&self.name, self.key);
        let lifetime = match ttl_ms {
            Some(ttl) => cmd("PEXPIRE").arg(key).arg(ttl).take(),
            None => cmd("PERSIST").arg(key).take(),
        };
        // RENAME alone would free the old value on the server's main thread.
        let swap = Request::atomic(&[
            cmd("UNLINK").arg(key),
            cmd("RENAME").arg(name).arg(key),
            &lifetime,
        ]);
        let mut retries = Retries::start();
        loop {
            // Were the new value evicted or expired, RENAME would fail after UNLINK had run.
            self.server.call::<()>(cmd("WATCH").arg(name))?;
            if let Some(guard) = &guard {
                self.server.call::<()>(cmd("WATCH").arg(key))?;
                guard(self.server)?;
            }
            ensure!(
                self.server.type_of(name)?.is_some(),
                "the new value was evicted or deleted before the swap; nothing was changed"
            );
            // Sent once, to the node that has just answered: another would not be watching.
            self.server.write(&swap)?;
            match self.server.read(&swap)?.and_then(Value::extract_error) {
                Ok(Value::Nil) if retries.another() => {}
                Ok(Value::Nil) => bail!("{} keeps changing, so it was not replaced", quoted(key)),
                Ok(_) => break,
                Err(error) => self.server.prepare_retry(&error, &mut retries)?,
            }
        }
        self.exists = false;
        Ok(())
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        // If these fail too, the TTL removes the key.
        if self.exists {
            let _ = self.await_chunks();
            let _ = self.server.call::<()>(cmd("UNLINK").arg(&self.name));
            let _ = self.server.call::<()>(&cmd("UNWATCH"));
        }
    }
}
