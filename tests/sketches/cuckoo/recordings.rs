//! What RedisBloom was recorded to reply and to store.

use bloomrange_testkit::{Config, Server};

use super::support::*;
use crate::recorded::{chunks, keys, recording};
use crate::recordings::{replay_commands, replay_saved_keys};

#[test]
fn the_classic_layout_gives_the_recorded_replies() {
    replay_commands("CF", &classic());
}

#[test]
fn redisblooms_saved_filters_answer_and_grow_as_recorded_under_any_layout() {
    replay_saved_keys("CF", &Config::default());
}

#[test]
fn the_recorded_chunks_are_ours_too_and_load() {
    let saved = Config::default().file("dump.rdb", &recording("sketches-8.8.0.rdb"));
    let (source, target) = (saved.start(), Server::start());
    let (source, target) = (&mut source.client(), &mut target.client());
    let mut keys = keys("sketches-8.8.0.json");
    keys.retain(|_, key| key.get("chunks").is_some());
    assert!(keys.len() >= 3);
    for (name, key) in keys {
        assert!(source.dump_chunks("CF", &name) == chunks(&key), "{name}");
        target.load_chunks("CF", &name, &chunks(&key));
        let [ours, theirs] =
            [&mut *target, source].map(|it| it.get::<Vec<u8>>(&format!("DUMP {name}")));
        assert!(ours == theirs, "{name}");
        if let Some(items) = key["items"].as_u64() {
            assert_holds(target, &name, 0..items);
        }
    }
}

#[test]
fn a_filter_in_the_old_encoding_is_refused_with_its_key_and_the_cause() {
    let saved = Config::default().file("dump.rdb", &recording("sketches-2.0.3.rdb"));
    let log = saved.try_start().err().unwrap();
    assert!(log.contains("encoding 3") && log.contains("'cf"), "{log}");
}
