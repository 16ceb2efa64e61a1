//! Replicas, transactions and scripts.

use redis::Value;

use super::family::{Family, SETTINGS, TAG, WAYS};
use crate::server::Config;
use crate::words::{run_all, shown};

/// It also shows that the digest, which every other test rests on, sees every write.
pub fn a_replica_with_other_settings_equals_its_primary_after_each_write(family: &Family) {
    for (layout, opposite) in [("blocked", "classic"), ("classic", "blocked")] {
        let primary = Config::with_module_args(&format!("{SETTINGS} bf-layout {layout}")).start();
        let settings = format!("{} bf-layout {opposite}", family.replay_settings());
        let replica = primary.start_replica(Config::with_module_args(&settings));
        let (mut client, mut wire) = (primary.client(), primary.wire());
        for write in (family.writes)(&mut client, TAG) {
            let before = client.digest();
            wire.call(&write);
            assert_eq!(wire.call(&["WAIT", "1", "0"]), b":1\r\n");
            let after = client.digest();
            assert!(layout == "classic" || after != before, "{}", shown(&write));
            assert_eq!(
                replica.client().digest(),
                after,
                "{layout}: {}",
                shown(&write)
            );
        }
        (family.check)(&mut replica.client(), TAG);
        replica.assert_no_replay_failed();
    }
}

pub fn writes_in_multi_and_lua_reach_a_replica_its_aof_and_its_own_replica(family: &Family) {
    let (primary, other) = (
        family.config().start(),
        Config::with_module_args(&family.replay_settings()),
    );
    let mut replica = primary.start_replica(other.clone().line("appendonly yes"));
    replica.client().await_children();
    let second = replica.start_replica(other);
    for way in WAYS {
        family.run(&primary, &format!("{way:?}:"), way);
        replica.assert_in_step_with(&primary);
        second.assert_in_step_with(&primary);
    }
    assert_eq!(primary.client().info_number("sync_full"), 1);

    // With no primary to sync from, only its AOF can bring the replica back.
    let digest = primary.client().digest();
    drop(primary);
    replica.restart();
    assert_eq!(replica.client().digest(), digest);
}

pub fn a_replica_answers_every_read_and_refuses_every_write(family: &Family) {
    let primary = family.filled(family.config());
    let replica = primary.start_replica(Config::default());
    let mut client = replica.client();
    run_all(&mut client, &family.reads_with(TAG));
    for write in family.list_writes() {
        assert!(client.error_with("", write).starts_with("READONLY"));
    }
    replica.assert_in_step_with(&primary);
}

pub fn every_read_answers_in_multi_and_lua_as_it_does_alone(family: &Family) {
    let server = family.filled(family.config());
    let mut client = server.client();
    for read in family.reads_with(TAG) {
        let alone: Value = client.get_with("", &read);
        let mut multi = redis::pipe();
        multi.atomic().add_command(redis::Cmd::new()).arg(&read);
        assert_eq!(multi.query(&mut client.0), Ok((alone.clone(),)));
        let script = "return redis.call(unpack(ARGV))";
        assert_eq!(client.get_with::<Value>("EVAL", (script, 0, &read)), alone);
    }
}
