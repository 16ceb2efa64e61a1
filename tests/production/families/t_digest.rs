use bloomrange_testkit::conformance::Family;
use bloomrange_testkit::{Client, conformance};

use crate::support::{Words, plain};

pub const FAMILY: Family = Family {
    prefix: "TDIGEST",
    category: "tdigest",
    other_settings: "",
    writes,
    idle_writes: &[
        "TDIGEST.CREATE @small",
        "TDIGEST.CREATE @missing COMPRESSION 10000",
        "TDIGEST.ADD @small 1 inf",
        "TDIGEST.RESET @missing",
        "TDIGEST.MERGE @sum 2 @small @missing",
    ],
    reads: &[
        "TDIGEST.MIN @sum",
        "TDIGEST.MAX @sum",
        "TDIGEST.QUANTILE @sum 0.5 0.9",
        "TDIGEST.CDF @small 10",
        "TDIGEST.RANK @small 10",
        "TDIGEST.REVRANK @lone 10",
        "TDIGEST.BYRANK @sum 7",
        "TDIGEST.BYREVRANK @sum 7",
        "TDIGEST.TRIMMED_MEAN @sum 0.1 0.9",
        "TDIGEST.INFO @sum",
    ],
    check,
    removals: &[],
    wrong_type_errors: &[],
    events: &[
        "tdigest.add",
        "tdigest.create",
        "tdigest.merge",
        "tdigest.reset",
    ],
    small_keys: &[("@small", false)],
    use_damaged: |client| {
        client.run("TDIGEST.QUANTILE damaged 0.5");
        client.run("TDIGEST.CDF damaged 10");
    },
    make_small_key: "redis.call('TDIGEST.CREATE', n) for value = 1, 100 do redis.call('TDIGEST.ADD', n, value) end",
};

conformance!(FAMILY);

fn writes(_client: &mut Client, tag: &str) -> Vec<Words> {
    let writes = [
        "TDIGEST.CREATE @small COMPRESSION 2",
        "TDIGEST.ADD @small 9 3 27 14 1 5 22 8 30 2 17 6 11 25 4 19 7 28 13 10 21 16 12 -0.5",
        "TDIGEST.CREATE @lone",
        "TDIGEST.ADD @lone 1 2",
        "TDIGEST.RESET @lone",
        "TDIGEST.ADD @lone 123",
        "TDIGEST.MERGE @sum 2 @small @lone",
        "TDIGEST.MERGE @sum 2 @sum @small COMPRESSION 20 OVERRIDE",
        "TDIGEST.ADD @sum 500",
    ];
    writes.map(|write| plain(&write.replace('@', tag))).into()
}

fn check(client: &mut Client, tag: &str) {
    let ranks: [i64; 2] = client.get(&format!("TDIGEST.RANK {tag}sum -1 501"));
    assert_eq!(ranks, [-1, 50]);
}
