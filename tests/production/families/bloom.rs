use bloomrange_testkit::conformance::Family;
use bloomrange_testkit::{Client, conformance};

use crate::support::{Words, assert_holds, items, loads, now, plain, words};

pub const FAMILY: Family = Family {
    prefix: "BF",
    category: "bloom",
    other_settings: "",
    writes,
    idle_writes: &[
        "BF.ADD @grown item:1",
        "BF.MADD @classic item:1 item:2",
        "BF.BULKADD @bulk LINES item:1",
        "BF.BULKADD @missing NOCREATE LINES item:1",
        "BF.INSERT @window AT 1 ITEMS too-old",
        "BF.INSERT @grown EX 100 ITEMS item:1",
        "BF.INSERT @missing NOCREATE ITEMS a",
        "BF.INSERT @missing AT 1 ITEMS a",
        "BF.ADD @full one-too-many",
        "BF.ADD @limited one-too-many",
        "BF.RESERVE @grown 0.01 100",
        "BF.RESERVE @missing 0.01 100000000",
        "BF.MERGE @merged @half",
        "BF.MERGE @missing @half @grown",
        "BF.LOADCHUNK @loaded-not 7 stray",
        "BF.CLEAR @loaded-not",
        "BF.TURN @window 4102444800000",
    ],
    reads: &[
        "BF.EXISTS @window item:1",
        "BF.MEXISTS @grown item:1 other",
        "BF.BULKEXISTS @classic LINES item:1",
        "BF.EXISTSIN item:1 @grown @window @missing",
        "BF.CARD @window",
        "BF.INFO @window FULL",
        "BF.DEBUG @grown",
        "BF.SCANDUMP @grown 0",
    ],
    check,
    removals: &["BF.CLEAR", "BF.TURN"],
    wrong_type_errors: &[],
    events: &[
        "bf.add",
        "bf.clear",
        "bf.loadchunk",
        "bf.merge",
        "bf.reserve",
    ],
    small_keys: &[
        ("@added", true),
        ("@small-window", true),
        ("@loaded-not", true),
        ("@small-classic", false),
        ("@loaded-classic-not", false),
    ],
    use_damaged: |client| {
        if client.try_with::<()>("BF.ADD damaged", "item:0").is_ok() {
            assert_holds(client, "damaged", 0..1);
        }
    },
    make_small_key: "
        local more = ({{}, {'CLASSIC'}, {'WINDOW', 3600, 'SLICES', 1}})[n % 3 + 1]
        redis.call('BF.RESERVE', n, 0.01, 1000, unpack(more))
        redis.call('BF.ADD', n, n)",
};

conformance!(FAMILY);

fn writes(client: &mut Client, tag: &str) -> Vec<Words> {
    let (recent, lines) = (now() - 1_000_000, items(0..400).join("\n"));
    let line = |line: &str| line.replace('@', tag);
    let one = |text: &str| plain(&line(text));
    let many = |text: &str| words(&line(text), items(0..400));
    let bulk = |text: &str| words(&line(text), [&lines]);
    let mut writes = vec![
        one("BF.ADD @added item:0"),
        many("BF.MADD @grown"),
        many("BF.INSERT @inserted CAPACITY 30 ERROR 0.0001 ITEMS"),
        one("BF.RESERVE @classic 0.01 60 CLASSIC"),
        many("BF.MADD @classic"),
        one("BF.RESERVE @capped 0.5 1000"),
        bulk("BF.BULKADD @bulk LINES"),
        one("BF.BULKADD @bulk WIDTH 2 aabbcc"),
        many("BF.INSERT @full CAPACITY 100 NONSCALING ITEMS"),
        one("BF.RESERVE @bulk-full 0.001 100 NONSCALING"),
        bulk("BF.BULKADD @bulk-full LINES"),
        many("BF.INSERT @limited CAPACITY 100 EXPANSION 30000 ITEMS"),
        one("BF.RESERVE @bulk-limited 0.001 100 EXPANSION 30000"),
        bulk("BF.BULKADD @bulk-limited LINES"),
        one("BF.RESERVE @window 0.01 200 WINDOW 3600 SLICES 6"),
        one("BF.ADD @window item:0"),
        many(&format!("BF.INSERT @window AT {recent} ITEMS")),
        bulk("BF.BULKADD @window LINES"),
        bulk(&format!("BF.BULKADD @window AT {} LINES", recent - 900_000)),
        many("BF.INSERT @new-window WINDOW 3600 ITEMS"),
        many("BF.INSERT @half CAPACITY 1000 ITEMS"),
        one("BF.INSERT @other-half CAPACITY 1000 ITEMS item:400"),
        one("BF.MERGE @merged @half @other-half"),
        one("BF.MERGE @other-half @half"),
        many("BF.MADD @cleared"),
        one("PEXPIREAT @cleared 4102444800000"),
        one("BF.CLEAR @cleared"),
        one("BF.INSERT @small-window WINDOW 3600 ITEMS a"),
        one("BF.RESERVE @small-classic 0.1 2 CLASSIC"),
        one("BF.MADD @small-classic a b c d"),
        one("BF.RESERVE @classic-bulk 0.01 1000 CLASSIC EX 86400"),
        bulk("BF.BULKADD @classic-bulk NOCREATE TEXT LINES"),
        one("BF.MERGE @classic-merged @classic-bulk"),
        one("BF.CLEAR @classic-bulk"),
        one("BF.INSERT @brief EX 86400 ITEMS a"),
    ];
    let source = line("@source");
    for (key, layout) in [("@loaded", "BLOCKED 1"), ("@loaded-classic", "CLASSIC")] {
        client.run(&format!("BF.RESERVE {source} 0.01 9 {layout}"));
        client.get_with::<()>("", many("BF.MADD @source"));
        writes.extend(loads(client, "BF", &source, &line(&format!("{key}-not"))).drain(..1));
        writes.extend(loads(client, "BF", &source, &line(key)));
        client.run(&line("DEL @source"));
    }
    writes
}

fn check(client: &mut Client, tag: &str) {
    let whole = "grown inserted classic bulk window new-window merged other-half loaded \
                 loaded-classic classic-merged";
    for key in whole.split(' ') {
        assert_holds(client, &format!("{tag}{key}"), 0..400);
    }
    for key in ["full", "bulk-full", "limited", "bulk-limited"] {
        assert_holds(client, &format!("{tag}{key}"), 0..100);
        assert_eq!(client.int(&format!("BF.CARD {tag}{key}")), 100, "{key}");
    }
    for (read, answer) in [
        ("BF.CARD @cleared", 0),
        ("BF.CARD @classic-bulk", 0),
        ("EXISTS @loaded-not @loaded-classic-not", 2),
    ] {
        assert_eq!(client.int(&read.replace('@', tag)), answer, "{read}");
    }
    for key in ["cleared", "classic-bulk", "brief"] {
        assert!(client.int(&format!("TTL {tag}{key}")) > 0, "{key}");
    }
}
