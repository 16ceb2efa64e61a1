//! Reading RedisBloom's recordings, and holding a server to them.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use bloomrange_testkit::{Server, Wire};
use serde_json::{Map, Value, from_value};

pub fn recording(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/redisbloom");
    std::fs::read(folder.join(name)).unwrap()
}

/// A `.jsonl` file: commands with their replies.
pub fn exchanges(name: &str) -> Vec<Value> {
    let bytes = recording(name);
    let values = serde_json::Deserializer::from_slice(&bytes).into_iter();
    values.map(Result::unwrap).collect()
}

/// A `.json` file: what is known of each key.
pub fn keys(name: &str) -> Map<String, Value> {
    serde_json::from_slice(&recording(name)).unwrap()
}

/// A key's cursors and chunks.
pub fn chunks(key: &Value) -> Vec<(String, Vec<u8>)> {
    let chunks: Vec<(u64, String)> = from_value(key["chunks"].clone()).unwrap();
    (chunks.iter())
        .map(|(cursor, data)| (cursor.to_string(), BASE64_STANDARD.decode(data).unwrap()))
        .collect()
}

/// Redis 6.2 gives modules no RESP3 replies.
pub fn protocols() -> &'static [&'static str] {
    match Server::version() >= (7, 0) {
        true => &["2", "3"],
        false => &["2"],
    }
}

/// Sends the commands in order, and checks each reply.
#[track_caller]
pub fn replay<'a>(mut wire: Wire, protocol: &str, exchanges: impl IntoIterator<Item = &'a Value>) {
    wire.call(&["HELLO", protocol]);
    let mut exchanges = exchanges.into_iter().peekable();
    assert!(exchanges.peek().is_some(), "nothing to replay");
    for exchange in exchanges {
        let command: Vec<String> = from_value(exchange["command"].clone()).unwrap();
        let expected = exchange[format!("resp{protocol}")].as_str().unwrap();
        assert_eq!(
            comparable(&command, &wire.call(&command)),
            comparable(&command, expected.as_bytes()),
            "{command:?} in RESP{protocol}"
        );
    }
}

/// A reply's lines, without what may differ: our own memory, and how a server prints a double.
pub fn comparable(command: &[String], reply: &[u8]) -> Vec<String> {
    let reply = reply.escape_ascii().to_string();
    let mut lines: Vec<_> = reply.split("\\r\\n").map(str::to_owned).collect();
    let asks_for_size = matches!(command, [name, _, field]
        if name == "BF.INFO" && field.eq_ignore_ascii_case("size"));
    let has_doubles = command[0].starts_with("TDIGEST.") || command[0] == "TOPK.INFO";
    for at in 0..lines.len() {
        let before = at.checked_sub(1).map_or("", |before| &lines[before]);
        let is_memory = asks_for_size || before == "+Size" || before == "+Memory usage";
        let is_string = before.starts_with('$');
        let double = |text: &str| text.parse::<f64>().ok().filter(|_| has_doubles);
        if is_memory && lines[at].starts_with(':') {
            lines[at].truncate(1);
        } else if let Some(number) = lines[at].strip_prefix(',').and_then(double) {
            lines[at] = format!(",{number:?}");
        } else if let Some(number) = double(&lines[at]).filter(|_| is_string) {
            lines[at - 1].truncate(1);
            lines[at] = format!("{number:?}");
        }
    }
    lines
}
