use bloomrange_testkit::conformance::Family;
use bloomrange_testkit::{Client, conformance};

use crate::support::{Words, loads, plain};

pub const FAMILY: Family = Family {
    prefix: "IPRANGE",
    category: "iprange",
    other_settings: "",
    writes,
    idle_writes: &[
        "IPRANGE.SET @table 10.0.0.0/8 NX",
        "IPRANGE.SET @table 10.1.2.3 GT EX 1",
        "IPRANGE.SET @missing 10.0.0.1 FIELDS range reserved",
        "IPRANGE.SET @missing 10.0.0.1 XX",
        "IPRANGE.SET @churn 10.0.0.0/8 CH",
        "IPRANGE.DEL @table 203.0.113.1",
        "IPRANGE.DEL @table WITHIN 203.0.113.0/24",
        "IPRANGE.LOADCHUNK @missing 7 stray",
    ],
    reads: &[
        "IPRANGE.GET @table 10.1.2.3",
        "IPRANGE.MGET @table 10.1.2.3 ::1 FIELDS city",
        "IPRANGE.GETIN 10.1.2.3 3 @table @missing @churn FIELDS range",
        "IPRANGE.BULKGET @table LINES 10.9.9.9 FIELDS city",
        "IPRANGE.SCAN @table 0 WITHIN 10.1.0.0/16",
        "IPRANGE.EXISTS @churn 10.0.0.1",
        "IPRANGE.MATCHES @table 10.1.2.3",
        "IPRANGE.SCAN @churn 0",
        "IPRANGE.CARD @churn",
        "IPRANGE.INFO @table",
        "IPRANGE.SCANDUMP @table 0",
    ],
    check,
    removals: &["IPRANGE.DEL"],
    wrong_type_errors: &[],
    events: &["iprange.del", "iprange.loadchunk", "iprange.set"],
    small_keys: &[("@table", true)],
    use_damaged: |client| client.run("IPRANGE.GET damaged 10.1.2.3"),
    make_small_key: "redis.call('IPRANGE.SET', n, '::1', 'EX', 3600, 'FIELDS', 'v', string.rep('v', 1000))",
};

conformance!(FAMILY);

fn writes(client: &mut Client, tag: &str) -> Vec<Words> {
    let line = |line: &str| line.replace('@', tag);
    let writes = [
        "IPRANGE.SET @table 10.0.0.0/8 FIELDS city 广州市",
        "IPRANGE.SET @table 10.1.2.3 EX 7200 FIELDS why scan",
        "IPRANGE.SET @table 10.1.2.3 GT PX 9000000",
        "IPRANGE.SET @table 2001:db8::/32 NX EXAT 4102444800",
        "IPRANGE.SET @table 192.0.2.0/24",
        "IPRANGE.DEL @table 192.0.2.0/24 198.51.100.1",
        "IPRANGE.SET @churn 10.0.0.0/8",
        "IPRANGE.SET @churn 10.0.0.1 PX 7200000",
        "IPRANGE.SET @churn 10.0.0.2",
        "IPRANGE.SET @churn 10.0.0.2 PXAT 1",
        "IPRANGE.SET @emptied 10.0.0.1",
        "IPRANGE.DEL @emptied 10.0.0.1",
        "IPRANGE.SET @churn 10.0.0.1 XX KEEPTTL CH FIELDS why spam",
        "IPRANGE.SET @churn 10.7.0.1",
        "IPRANGE.DEL @churn WITHIN 10.7.0.0/16",
        "IPRANGE.SET @lifted 10.0.0.1",
        "IPRANGE.DEL @lifted WITHIN 10.0.0.0/8",
    ];
    client.run(&line("IPRANGE.SET @source ::/0"));
    let chunks = loads(client, "IPRANGE", &line("@source"), &line("@loaded"));
    client.run(&line("DEL @source"));
    (writes
        .into_iter()
        .map(|write| plain(&line(write)))
        .chain(chunks))
    .collect()
}

fn check(client: &mut Client, tag: &str) {
    for (read, answer) in [
        ("EXISTS @emptied @lifted", 0),
        ("IPRANGE.CARD @churn", 2),
        ("IPRANGE.CARD @table", 3),
        ("IPRANGE.CARD @loaded", 1),
    ] {
        assert_eq!(client.int(&read.replace('@', tag)), answer, "{read}");
    }
}
