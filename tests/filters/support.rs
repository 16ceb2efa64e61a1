use std::collections::HashMap;
use std::ops::Range;

use bloomrange_testkit::Client;
pub use bloomrange_testkit::now;
use redis::{FromRedisValue, Value};

pub use crate::recordings::recorded::{comparable as without_size, recording};

pub const WRONGTYPE: &str = "WRONGTYPE Operation against a key holding the wrong kind of value";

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
