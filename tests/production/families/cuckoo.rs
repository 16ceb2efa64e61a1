use bloomrange_testkit::conformance::Family;
use bloomrange_testkit::{Client, conformance};

use crate::support::{Words, items, loads, plain, words};

pub const FAMILY: Family = Family {
    prefix: "CF",
    category: "cuckoo",
    other_settings: "cf-initial-size 600 cf-bucket-size 255 cf-max-iterations 1 \
                     cf-expansion-factor 0 cf-max-expansions 1",
    writes,
    idle_writes: &[
        "CF.ADDNX @grown item:1",
        "CF.INSERTNX @classic ITEMS item:1 item:2",
        "CF.INSERT @missing NOCREATE ITEMS a",
        "CF.ADD @full one-too-many",
        "CF.INSERT @limited ITEMS one-too-many",
        "CF.RESERVE @grown 100",
        "CF.RESERVE @missing 100000000",
        "CF.DEL @added never-added",
        "CF.DEL @missing a",
        "CF.COMPACT @added",
        "CF.LOADCHUNK @loaded-not 7 stray",
    ],
    reads: &[
        "CF.EXISTS @grown item:1",
        "CF.MEXISTS @classic item:1 other",
        "CF.COUNT @added copied",
        "CF.INFO @grown FULL",
        "CF.DEBUG @classic",
        "CF.SCANDUMP @classic 0",
    ],
    check,
    removals: &["CF.COMPACT", "CF.DEL"],
    wrong_type_errors: &[],
    events: &[
        "cf.add",
        "cf.compact",
        "cf.del",
        "cf.loadchunk",
        "cf.reserve",
    ],
    small_keys: &[
        ("@small", true),
        ("@small-classic", false),
        ("@loaded-not", false),
    ],
    use_damaged: |client| {
        if client.try_with::<()>("CF.ADD damaged", "item:0").is_ok() {
            assert_eq!(client.int("CF.DEL damaged item:0"), 1);
            client.run("CF.COMPACT damaged");
        }
    },
    make_small_key: "
        redis.call('CF.RESERVE', n, 1000, unpack(({{}, {'CLASSIC'}})[n % 2 + 1]))
        redis.call('CF.INSERT', n, 'ITEMS', n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)",
};

conformance!(FAMILY);

fn writes(client: &mut Client, tag: &str) -> Vec<Words> {
    let line = |line: &str| line.replace('@', tag);
    let one = |text: &str| plain(&line(text));
    let many = |text: &str| words(&line(text), items(0..400));
    let mut writes = vec![
        one("CF.ADD @added item:0"),
        one("CF.ADDNX @added item:1"),
        words(&line("CF.INSERT @added NOCREATE ITEMS"), ["copied"; 20]),
        one("CF.DEL @added copied"),
        many("CF.INSERT @grown CAPACITY 30 ERROR 0.0001 ITEMS"),
        one("CF.INSERTNX @grown ITEMS item:1 new"),
        one("CF.RESERVE @classic 60 BUCKETSIZE 3 EXPANSION 2"),
        many("CF.INSERT @classic ITEMS"),
        one("CF.INSERTNX @classic CAPACITY 10 ITEMS item:1 new"),
        one("CF.DEL @classic new"),
        one("CF.COMPACT @classic"),
        one("CF.RESERVE @full 100 ERROR 1e-9 EXPANSION 0"),
        many("CF.INSERT @full ITEMS"),
        one("CF.RESERVE @limited 100 ERROR 1e-9 EXPANSION 30000"),
        many("CF.INSERTNX @limited ITEMS"),
        one("CF.INSERT @small CAPACITY 4 ITEMS a b c d e e e e e e e e e e e"),
        one("CF.INSERT @small-classic CAPACITY 4 CLASSIC ITEMS a b c d e"),
        one("CF.INSERT @shrunk CAPACITY 4 ITEMS a b c d e"),
        one("CF.DEL @shrunk a"),
        one("CF.COMPACT @shrunk"),
    ];
    let source = line("@source");
    for (key, layout) in [("@loaded", ""), ("@loaded-classic", "CLASSIC")] {
        client.run(&format!("CF.RESERVE {source} 64 EXPANSION 4 {layout}"));
        client.get_with::<()>("", many("CF.INSERT @source ITEMS"));
        writes.extend(loads(client, "CF", &source, &line(key)));
        if !layout.is_empty() {
            writes.extend(loads(client, "CF", &source, &line("@loaded-not")).drain(..2));
        }
        client.run(&line("DEL @source"));
    }
    writes
}

fn check(client: &mut Client, tag: &str) {
    let whole = ["grown", "classic", "loaded", "loaded-classic"].map(|key| (key, 400));
    for (key, count) in whole.into_iter().chain([("full", 100), ("limited", 100)]) {
        let found: Vec<bool> = client.get_with(&format!("CF.MEXISTS {tag}{key}"), items(0..count));
        assert!(!found.contains(&false), "a false negative in {key}");
    }
    for (read, answer) in [
        ("CF.COUNT @added copied", 19),
        ("CF.EXISTS @limited item:100", 0),
        ("CF.EXISTS @shrunk e", 1),
        ("EXISTS @loaded-not", 1),
    ] {
        assert_eq!(client.int(&read.replace('@', tag)), answer, "{read}");
    }
}
