use std::collections::HashMap;
use std::ops::Range;

use bloomrange_testkit::{Client, Config};
use redis::{FromRedisValue, Value};

pub fn classic() -> Config {
    Config::with_module_args("bf-layout classic")
}

pub fn items(numbers: Range<u64>) -> Vec<String> {
    numbers.map(|number| format!("item:{number}")).collect()
}

#[track_caller]
pub fn add(client: &mut Client, key: &str, numbers: Range<u64>) {
    let added: Vec<i64> = client.get_with(&format!("CF.INSERT {key} ITEMS"), items(numbers));
    assert!(added.iter().all(|&added| added == 1));
}

#[track_caller]
pub fn delete(client: &mut Client, key: &str, numbers: Range<u64>) {
    let mut pipeline = redis::pipe();
    for item in items(numbers) {
        pipeline.cmd("CF.DEL").arg(key).arg(item);
    }
    let deleted: Vec<bool> = pipeline.query(&mut client.0).unwrap();
    assert!(!deleted.contains(&false));
}

#[track_caller]
pub fn found(client: &mut Client, key: &str, numbers: Range<u64>) -> usize {
    let found: Vec<bool> = client.get_with(&format!("CF.MEXISTS {key}"), items(numbers));
    found.into_iter().filter(|&found| found).count()
}

#[track_caller]
pub fn assert_holds(client: &mut Client, key: &str, numbers: Range<u64>) {
    assert_eq!(
        found(client, key, numbers.clone()),
        numbers.count(),
        "{key}"
    );
}

/// One field of `CF.INFO key FULL`.
#[track_caller]
pub fn info<T: FromRedisValue>(client: &mut Client, key: &str, field: &str) -> T {
    let fields: HashMap<String, Value> = client.get(&format!("CF.INFO {key} FULL"));
    redis::from_redis_value_ref(&fields[field]).unwrap()
}

/// Makes filters that have grown, evicted, counted copies, shrunk and refused items. All of them
/// then hold `KEPT`, but for `fixed`.
pub fn churn(client: &mut Client) {
    client.run("CF.RESERVE reserved 500 EXPANSION 2");
    client.run("CF.RESERVE wide 500 BUCKETSIZE 5 MAXITERATIONS 50");
    client.run("CF.INSERTNX sized CAPACITY 2000 ITEMS a a b");
    client.run("CF.RESERVE fixed 100 EXPANSION 0");
    client.get_with::<()>("CF.INSERT fixed ITEMS", items(0..300));
    for key in CHURNED {
        add(client, key, 0..6000);
        client.get_with::<()>(&format!("CF.INSERT {key} ITEMS"), ["copied"; 10].as_slice());
        client.run(&format!("CF.ADDNX {key} single"));
        delete(client, key, 0..KEPT.start);
        client.run(&format!("CF.COMPACT {key}"));
        add(client, key, 6000..KEPT.end);
    }
}

pub const CHURNED: [&str; 4] = ["default", "reserved", "wide", "sized"];
pub const KEPT: Range<u64> = 4500..7000;
