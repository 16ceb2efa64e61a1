//! A family's list of commands, and running it.

use redis::Value;

use crate::client::Client;
use crate::server::{Config, Server};
use crate::words::{Words, plain, words};

/// The lists run under these. They are small enough for filters to grow, and to meet the limit.
pub const SETTINGS: &str =
    "bf-error-rate 0.002 bf-initial-size 50 bf-expansion-factor 3 bf-max-bytes 100000";

/// Under these no client could make what the lists make, but a replay must.
pub const OTHER_SETTINGS: &str =
    "bf-error-rate 0.2 bf-initial-size 7 bf-expansion-factor 0 bf-layout classic bf-max-bytes 1";

/// What the suite's own keys start with.
pub(super) const TAG: &str = "k:";

/// In these lists each key's name starts with `@`, which stands for a tag of the test's choice.
/// Nothing in them may expire while a test runs.
pub struct Family {
    /// What the commands' names have before the dot.
    pub prefix: &'static str,
    pub category: &'static str,
    /// More `loadmodule` arguments, under which a replay must still give the same keys.
    pub other_settings: &'static str,
    /// Every write in each form that replays differently, given the tag. Each changes its first key,
    /// though it may stop at an error midway. The client is for making chunks.
    pub writes: fn(&mut Client, &str) -> Vec<Words>,
    /// Writes that are refused or have nothing to do, once `writes` have run.
    pub idle_writes: &'static [&'static str],
    pub reads: &'static [&'static str],
    /// Checks that `writes` took effect, given the tag.
    pub check: fn(&mut Client, &str),
    /// The commands that are allowed above `maxmemory` since they only free.
    pub removals: &'static [&'static str],
    /// Besides `WRONGTYPE`, the errors that a key of another type may give.
    pub wrong_type_errors: &'static [&'static str],
    /// The keyspace events that `writes` send, in alphabetical order.
    pub events: &'static [&'static str],
    /// A key from `writes` of each stored form, of a few hundred bytes, and whether that form has
    /// checksums. Without them, some damage gives a valid value.
    pub small_keys: &'static [(&'static str, bool)],
    /// Uses the key `damaged`, which was restored from a damaged payload.
    pub use_damaged: fn(&mut Client),
    /// Lua that makes the key named `n`, of about a kilobyte or two.
    pub make_small_key: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub enum Way {
    OneByOne,
    InMulti,
    InLua,
}

pub const WAYS: [Way; 3] = [Way::OneByOne, Way::InMulti, Way::InLua];

/// Runs commands that each start with their number of words.
const LUA: &str = "
    local at = 1
    while at <= #ARGV do
        redis.pcall(unpack(ARGV, at + 1, at + ARGV[at]))
        at = at + ARGV[at] + 1
    end";

fn tagged(lines: &[&str], tag: &str) -> Vec<Words> {
    (lines.iter().map(|line| plain(&line.replace('@', tag)))).collect()
}

/// Where a command of the suite's has its keys.
pub(super) fn key_positions(command: &Words) -> impl Iterator<Item = usize> {
    (1..command.len()).filter(|&at| command[at].starts_with(TAG.as_bytes()))
}

impl Family {
    pub fn reads_with(&self, tag: &str) -> Vec<Words> {
        tagged(self.reads, tag)
    }

    /// Runs all the writes, and checks that they took effect.
    pub fn run(&self, server: &Server, tag: &str, way: Way) {
        self.run_in(server, 0, tag, way);
    }

    pub(super) fn run_in(&self, server: &Server, database: u32, tag: &str, way: Way) {
        let (mut client, mut wire) = (server.client(), server.wire());
        client.run(&format!("SELECT {database}"));
        wire.call(&["SELECT", &database.to_string()]);
        let writes = (self.writes)(&mut client, tag);
        let commands = match way {
            Way::OneByOne => writes,
            Way::InMulti => [vec![plain("MULTI")], writes, vec![plain("EXEC")]].concat(),
            Way::InLua => {
                let counted =
                    (writes.into_iter()).flat_map(|write| words(&write.len().to_string(), write));
                vec![[words("EVAL", [LUA, "0"]), counted.collect()].concat()]
            }
        };
        commands.iter().for_each(|command| drop(wire.call(command)));
        (self.check)(&mut client, tag);
    }

    pub(super) fn config(&self) -> Config {
        Config::with_module_args(SETTINGS)
    }

    pub(super) fn replay_settings(&self) -> String {
        format!("{OTHER_SETTINGS} {}", self.other_settings)
    }

    /// Starts a server, and runs the writes on it.
    pub(super) fn filled(&self, config: Config) -> Server {
        let server = config.start();
        self.run(&server, TAG, Way::OneByOne);
        server
    }

    pub(super) fn list_writes(&self) -> Vec<Words> {
        (self.writes)(&mut self.config().start().client(), TAG)
    }

    pub(super) fn list_idle_writes(&self) -> Vec<Words> {
        tagged(self.idle_writes, TAG)
    }

    pub(super) fn owns(&self, name: &[u8]) -> bool {
        (name.to_ascii_uppercase()).starts_with(format!("{}.", self.prefix).as_bytes())
    }

    /// Every listed command that is the family's own.
    pub(super) fn list_commands(&self) -> Vec<Words> {
        let mut all = [
            self.list_writes(),
            self.reads_with(TAG),
            self.list_idle_writes(),
        ]
        .concat();
        all.retain(|command| self.owns(&command[0]));
        all
    }

    /// All the family's commands, as the server lists them.
    pub(super) fn names(&self, client: &mut Client) -> Vec<String> {
        let mut names = ["readonly", "write"]
            .map(|flag| self.flagged(client, flag))
            .concat();
        names.sort();
        assert!(!names.is_empty());
        names
    }

    /// The family's commands that have this flag, such as `write`, as the server lists them.
    pub(super) fn flagged(&self, client: &mut Client, flag: &str) -> Vec<String> {
        let rows: Vec<Vec<Value>> = client.get("COMMAND");
        let mut names: Vec<_> = (rows.iter())
            .filter_map(|row| {
                let name: String = redis::from_redis_value_ref(&row[0]).unwrap();
                let flags: Vec<String> = redis::from_redis_value_ref(&row[2]).unwrap();
                let has_flag = flags.iter().any(|found| found == flag);
                (self.owns(name.as_bytes()) && has_flag).then_some(name)
            })
            .collect();
        names.sort();
        names
    }
}
