use std::ops::Range;

use bloomrange_testkit::Client;
pub use bloomrange_testkit::conformance::{OTHER_SETTINGS, SETTINGS, Way};
pub use bloomrange_testkit::{Words, loads, now, plain, run_all, words};

pub fn items(numbers: Range<u64>) -> Vec<String> {
    numbers.map(|number| format!("item:{number}")).collect()
}

#[track_caller]
pub fn assert_holds(client: &mut Client, key: &str, numbers: Range<u64>) {
    let found: Vec<bool> = client.get_with(&format!("BF.MEXISTS {key}"), items(numbers));
    assert!(!found.contains(&false), "a false negative in {key}");
}

/// Single addresses from 0.0.0.0 on. A chunk holds about 24,000 of them.
pub fn fill_table(client: &mut Client, key: &str, count: u32) {
    let script = "for n = 0, ARGV[1] - 1 do redis.call('IPRANGE.SET', KEYS[1], tostring(n)) end";
    client.get_with::<()>("EVAL", (script, 1, key, count));
}
