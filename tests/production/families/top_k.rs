use bloomrange_testkit::conformance::Family;
use bloomrange_testkit::{Client, conformance};

use crate::support::{Words, plain};

pub const FAMILY: Family = Family {
    prefix: "TOPK",
    category: "topk",
    other_settings: "",
    writes,
    idle_writes: &[
        "TOPK.RESERVE @top 3",
        "TOPK.RESERVE @missing 10000",
        "TOPK.ADD @missing a",
        "TOPK.INCRBY @top a -1 b 1",
    ],
    reads: &[
        "TOPK.QUERY @top a j",
        "TOPK.COUNT @top a j",
        "TOPK.LIST @top WITHCOUNT",
        "TOPK.INFO @sized",
    ],
    check,
    removals: &[],
    wrong_type_errors: &["TopK: key already exists"],
    events: &["topk.add", "topk.reserve"],
    small_keys: &[("@top", false)],
    use_damaged: |client| {
        client.run("TOPK.INCRBY damaged a 1 z 9000");
        client.run("TOPK.LIST damaged");
    },
    make_small_key: "redis.call('TOPK.RESERVE', n, 5) redis.call('TOPK.ADD', n, n)",
};

conformance!(FAMILY);

fn writes(_client: &mut Client, tag: &str) -> Vec<Words> {
    let writes = [
        "TOPK.RESERVE @top 3 3 2 0.9",
        "TOPK.RESERVE @sized 10",
        "TOPK.ADD @top a b c d e f a b c a g h i a",
        "TOPK.INCRBY @top b 30 c 40 j 5000",
        "TOPK.INCRBY @sized a 2 b x c 1",
    ];
    writes.map(|write| plain(&write.replace('@', tag))).into()
}

fn check(client: &mut Client, tag: &str) {
    for (key, first) in [("top", "j"), ("sized", "a")] {
        let listed: Vec<String> = client.get(&format!("TOPK.LIST {tag}{key}"));
        assert_eq!(listed[0], first);
    }
}
