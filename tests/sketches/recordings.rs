//! What RedisBloom was recorded to reply and to store.

use bloomrange_testkit::{Config, Server};
use serde_json::Value;

use crate::recorded::{exchanges, keys, protocols, recording, replay};
use crate::support::sealed;

fn is_for(prefix: &str, exchange: &Value) -> bool {
    let name = exchange["command"][0].as_str().unwrap();
    name.split('.').next() == Some(prefix)
}

/// Replays, in both protocols, the recorded commands of one type, such as `CF`.
#[track_caller]
pub fn replay_commands(prefix: &str, config: &Config) {
    let all = exchanges("sketch-replies.jsonl");
    // These make the keys that the others use as ones of a wrong type.
    let is_shared =
        |exchange: &Value| is_for("SET", exchange) || (prefix == "TOPK" && is_for("CMS", exchange));
    for protocol in protocols() {
        let server = config.start();
        let chosen = all.iter().filter(|it| is_for(prefix, it) || is_shared(it));
        replay(server.wire(), protocol, chosen);
    }
}

/// Loads the file that 8.8.0 saved, and asks its keys of one type what was recorded: once as
/// loaded, and once after we have saved and loaded them again.
#[track_caller]
pub fn replay_saved_keys(prefix: &str, config: &Config) {
    let config = (config.clone()).file("dump.rdb", &recording("sketches-8.8.0.rdb"));
    for protocol in protocols() {
        for is_saved_again in [false, true] {
            let mut server = config.start();
            if is_saved_again {
                server.save_and_restart();
            }
            ask_keys(&server, "sketches-8.8.0.json", prefix, protocol);
        }
    }
}

#[track_caller]
fn ask_keys(server: &Server, name: &str, prefix: &str, protocol: &str) {
    let keys = keys(name);
    let replies = keys
        .values()
        .flat_map(|key| key["replies"].as_array().unwrap());
    replay(
        server.wire(),
        protocol,
        replies.filter(|it| is_for(prefix, it)),
    );
}

const PREFIXES: [&str; 3] = ["CMS", "TOPK", "TDIGEST"];

#[test]
fn recorded_replies_replay_exactly() {
    for prefix in PREFIXES {
        replay_commands(prefix, &Config::default());
    }
}

#[test]
fn recorded_keys_load_and_answer_as_they_did() {
    for prefix in PREFIXES {
        replay_saved_keys(prefix, &Config::default());
    }
}

#[test]
fn sketches_that_version_2_0_saved_load_and_answer_as_they_did() {
    // The file also has cuckoo filters in an encoding that is refused, so its keys go in singly.
    let file = recording("sketches-2.0.3.rdb");
    let server = Server::start();
    for name in ["cms", "topk"] {
        let header = [&[7, name.len() as u8], name.as_bytes()].concat();
        let start = file.windows(header.len()).position(|it| it == header);
        // A server reads a payload only as far as the value goes.
        let value = &file[start.unwrap() + header.len()..];
        let payload = sealed(&[&[7], value].concat());
        (server.client()).get_with::<()>(&format!("RESTORE {name} 0"), payload);
        ask_keys(&server, "sketches-2.0.3.json", &name.to_uppercase(), "2");
    }
}
