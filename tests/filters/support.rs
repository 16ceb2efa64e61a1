use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use bloomrange_testkit::Client;
pub use bloomrange_testkit::now;
use redis::{FromRedisValue, Value};

pub const WRONGTYPE: &str = "WRONGTYPE Operation against a key holding the wrong kind of value";

pub fn recording(name: &str) -> Vec<u8> {
    std::fs::read(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/fixtures/redisbloom")
            .join(name),
    )
    .unwrap()
}

pub fn named(prefix: &str, numbers: Range<usize>) -> Vec<String> {
    numbers.map(|number| format!("{prefix}:{number}")).collect()
}

pub fn items(numbers: Range<usize>) -> Vec<String> {
    named("item", numbers)
}

#[track_caller]
pub fn add(client: &mut Client, key: &str, numbers: Range<usize>) {
    client.get_with::<Vec<bool>>(&format!("BF.MADD {key}"), items(numbers));
}

#[track_caller]
pub fn found(client: &mut Client, key: &str, items: &[String]) -> Vec<bool> {
    client.get_with(&format!("BF.MEXISTS {key}"), items)
}

#[track_caller]
pub fn assert_holds(client: &mut Client, key: &str, numbers: Range<usize>) {
    assert!(
        !found(client, key, &items(numbers)).contains(&false),
        "a false negative in {key}"
    );
}

/// One field of `BF.INFO key FULL`.
#[track_caller]
pub fn field<T: FromRedisValue>(client: &mut Client, key: &str, name: &str) -> T {
    let mut fields: HashMap<String, Value> = client.get(&format!("BF.INFO {key} FULL"));
    T::from_redis_value(fields.remove(name).expect(name)).unwrap()
}

#[track_caller]
pub fn value_digest(client: &mut Client, key: &str) -> Vec<String> {
    client.get(&format!("DEBUG DIGEST-VALUE {key}"))
}

/// A reply with the value of `Size` taken out: that is our own memory.
pub fn without_size(command: &[String], reply: &[u8]) -> String {
    let reply = reply.escape_ascii().to_string();
    let asks_for_size = command[0] == "BF.INFO"
        && command
            .get(2)
            .is_some_and(|word| word.eq_ignore_ascii_case("size"));
    let marker = if asks_for_size { ":" } else { "+Size\\r\\n:" };
    match reply.split_once(marker) {
        Some((before, after)) => format!(
            "{before}{marker}{}",
            after.trim_start_matches(char::is_numeric)
        ),
        None => reply,
    }
}
