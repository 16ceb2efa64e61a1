use bloomrange_iptable::{Builder, Range};
use bloomrange_testkit::Client;
pub use bloomrange_testkit::now;
use redis::{FromRedisValue, Value};

pub type Chunks = Vec<(String, Vec<u8>)>;

/// The year 2100, in Unix milliseconds.
pub const FAR: u64 = 4_102_444_800_000;

/// A reply as one line: `[a, nil, [1]]`.
pub fn show(client: &mut Client, line: &str) -> String {
    text(client.get(line))
}

fn text(value: Value) -> String {
    match value {
        Value::Nil => "nil".into(),
        Value::Array(items) => format!(
            "[{}]",
            Vec::from_iter(items.into_iter().map(text)).join(", ")
        ),
        other => String::from_redis_value(other).unwrap(),
    }
}

/// Loads the table `t` and runs the lines in one transaction, so that upkeep frees nothing in
/// between. Returns the lines' replies.
pub fn after_loading(client: &mut Client, chunks: &Chunks, lines: &[&str]) -> Vec<String> {
    client.run("MULTI");
    for chunk in chunks {
        client.get_with::<()>("IPRANGE.LOADCHUNK t", chunk);
    }
    lines.iter().for_each(|line| client.run(line));
    let replies: Vec<Value> = client.get("EXEC");
    replies.into_iter().skip(chunks.len()).map(text).collect()
}

/// The field `v` of the range that answers for an address.
pub fn v(client: &mut Client, key: &str, address: &str) -> Option<String> {
    let values: Option<(String,)> = client.get(&format!("IPRANGE.GET {key} {address} FIELDS v"));
    values.map(|(value,)| value)
}

/// A number in `IPRANGE.INFO`.
pub fn info(client: &mut Client, key: &str, label: &str) -> u64 {
    let mut info: std::collections::HashMap<String, Value> =
        client.get(&format!("IPRANGE.INFO {key}"));
    u64::from_redis_value(info.remove(label).unwrap()).unwrap()
}

/// Every record, by way of `IPRANGE.SCAN`.
pub fn scan(client: &mut Client, key: &str, count: usize) -> Vec<Vec<String>> {
    let (mut cursor, mut records) = ("0".to_owned(), Vec::new());
    loop {
        let (next, page): (String, Vec<_>) =
            client.get(&format!("IPRANGE.SCAN {key} {cursor} COUNT {count}"));
        records.extend(page);
        cursor = next;
        if cursor == "0" {
            return records;
        }
    }
}

/// The chunks of a table whose records have the one field `v`.
pub fn build(rows: impl IntoIterator<Item = (Range, String, Option<u64>)>) -> Chunks {
    let mut builder = Builder::new();
    for (range, value, expires_at) in rows {
        let record = builder.record(&[(b"v", value.as_bytes())]).unwrap();
        builder.add(range, record, expires_at).unwrap();
    }
    builder
        .finish()
        .unwrap()
        .chunks()
        .map(|chunk| (chunk.cursor.to_string(), chunk.data))
        .collect()
}

/// Row `n` of `count` is `10n` to `10n + 4`, with `v` as `n % 7000`.
pub fn numbered(count: u32, expires_at: Option<u64>) -> Chunks {
    build((0..count).map(|n| {
        (
            Range::v4(10 * n, 10 * n + 4).unwrap(),
            (n % 7000).to_string(),
            expires_at,
        )
    }))
}

/// Both families, nesting, an expiry, shared records and a range with no fields.
pub fn fill(client: &mut Client, key: &str) {
    for rest in [
        "10.0.0.0/8 FIELDS v wide city 广州市",
        "10.1.0.0/16 FIELDS v middle",
        &format!("10.1.2.3 PXAT {FAR} FIELDS v ban"),
        "255.255.255.0/24",
        "::/0 FIELDS v all",
        "2001:db8::5-2001:db8::9 FIELDS v middle",
    ] {
        assert_eq!(client.int(&format!("IPRANGE.SET {key} {rest}")), 1);
    }
}
