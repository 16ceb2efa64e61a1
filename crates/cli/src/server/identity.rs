//! Whether two URLs lead to the same data.

use anyhow::Result;
use redis::{InfoDict, cmd};

use super::client::Server;
use super::errors::refusal;
use super::request::{Request, slot_of};

impl Server {
    /// Whether both have the key in one database of one node, or of a primary and its replica.
    pub fn shares_key_with(&mut self, other: &mut Self, key: &[u8]) -> Result<bool> {
        if self.pool.endpoint.url.database != other.pool.endpoint.url.database {
            return Ok(false);
        }
        let ids = self.replication_id(key)?.zip(other.replication_id(key)?);
        Ok(match ids {
            Some((ours, theirs)) => ours == theirs,
            None => self.routes.node(slot_of(key)) == other.routes.node(slot_of(key)),
        })
    }

    /// That of the key's node, or `None` if the user may not ask.
    fn replication_id(&mut self, key: &[u8]) -> Result<Option<String>> {
        // INFO is never redirected, so TYPE finds the node.
        let info = Request::read(cmd("INFO").arg("replication")).at(key);
        match self.type_of(key).and_then(|_| self.run::<InfoDict>(&info)) {
            Err(error) if refusal(&error).is_some() => Ok(None),
            info => Ok(info?.get("master_replid")),
        }
    }
}
