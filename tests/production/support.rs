use std::ops::Range;

pub use bloomrange_testkit::now;
use bloomrange_testkit::{Client, Server};
use redis::Value;

/// Settings under which no client could make the filters that the tests' primaries make.
pub const OTHER_SETTINGS: &str =
    "bf-error-rate 0.2 bf-initial-size 7 bf-expansion-factor 0 bf-layout classic bf-max-bytes 1";

pub type Words = Vec<Vec<u8>>;

/// `line` split at spaces, then `more` byte for byte.
pub fn words<T: AsRef<[u8]>>(line: &str, more: impl IntoIterator<Item = T>) -> Words {
    let more = more.into_iter().map(|word| word.as_ref().to_vec());
    line.split_whitespace().map(Vec::from).chain(more).collect()
}

pub fn plain(line: &str) -> Words {
    words(line, [""; 0])
}

pub fn items(numbers: Range<u64>) -> Vec<String> {
    numbers.map(|number| format!("item:{number}")).collect()
}

#[track_caller]
pub fn assert_holds(client: &mut Client, key: &str, numbers: Range<u64>) {
    let found: Vec<bool> = client.get_with(&format!("BF.MEXISTS {key}"), items(numbers));
    assert!(!found.contains(&false), "a false negative in {key}");
}

#[track_caller]
pub fn assert_in_step(replica: &Server, primary: &Server) {
    replica.await_sync_with(primary);
    assert_eq!(replica.client().digest(), primary.client().digest());
    assert_no_replay_failed(replica);
}

/// A server only logs a replayed command that fails, and goes on without it.
#[track_caller]
pub fn assert_no_replay_failed(server: &Server) {
    let log = server.log();
    assert!(!log.contains("== CRITICAL =="), "{log}");
}

/// The module's commands that have this flag, such as `write`, as the server lists them.
pub fn commands_flagged(client: &mut Client, flag: &str) -> Vec<String> {
    let rows: Vec<Vec<Value>> = client.get("COMMAND");
    let mut names: Vec<_> = (rows.iter())
        .filter_map(|row| {
            let name: String = redis::from_redis_value_ref(&row[0]).unwrap();
            let flags: Vec<String> = redis::from_redis_value_ref(&row[2]).unwrap();
            let is_ours = name.starts_with("bf.") || name.starts_with("iprange.");
            let is_ours = is_ours && name != "bf.turn";
            (is_ours && flags.iter().any(|found| found == flag)).then_some(name)
        })
        .collect();
    names.sort();
    names
}

/// The commands that load a key's chunks under another name.
pub fn loads(client: &mut Client, family: &str, from: &str, to: &str) -> Vec<Words> {
    let chunks = client.dump_chunks(family, from).into_iter();
    chunks
        .map(|(cursor, data)| words(&format!("{family}.LOADCHUNK {to} {cursor}"), [data]))
        .collect()
}

#[track_caller]
pub fn run_all(client: &mut Client, commands: &[Words]) {
    for command in commands {
        client.get_with::<()>("", command);
    }
}

/// Single addresses from 0.0.0.0 on. A chunk holds about 24,000 of them.
pub fn fill_table(client: &mut Client, key: &str, count: u32) {
    let script = "for n = 0, ARGV[1] - 1 do redis.call('IPRANGE.SET', KEYS[1], tostring(n)) end";
    client.get_with::<()>("EVAL", (script, 1, key, count));
}
