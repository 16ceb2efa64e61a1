//! RDB files, AOFs, `COPY` and `DUMP`.

use super::family::{Family, SETTINGS, TAG, WAYS, key_positions};
use crate::client::Client;
use crate::words::shown;

/// Most tests kill their server, which runs none of the module's destructors.
pub fn a_shutdown_saves_every_key(family: &Family) {
    let mut server = family.filled(family.config());
    let digest = server.client().digest();
    server.client().error("SHUTDOWN SAVE");
    server.restart();
    assert_eq!(server.client().digest(), digest);
    (family.check)(&mut server.client(), TAG);
}

pub fn every_write_replays_from_both_forms_of_aof_in_any_database(family: &Family) {
    for preamble in ["yes", "no"] {
        let mut server = (family.config())
            .line("appendonly yes")
            .line("appendfsync always")
            .line(&format!("aof-use-rdb-preamble {preamble}"))
            .start();
        for (database, way) in [0, 3, 3].into_iter().zip(WAYS) {
            family.run_in(&server, database, &format!("{way:?}:"), way);
        }
        let digest = server.client().digest();
        server.edit_config(|text| text.replace(SETTINGS, &family.replay_settings()));
        for is_rewritten in [false, true] {
            if is_rewritten {
                server.client().rewrite_aof();
            }
            server.restart();
            server.assert_no_replay_failed();
            assert_eq!(
                server.client().digest(),
                digest,
                "{preamble}, {is_rewritten}"
            );
        }
        let mut client = server.client();
        client.run("SELECT 3");
        (family.check)(&mut client, "InLua:");
    }
}

/// Before each write its key is put through `COPY` or `RESTORE`, which must change no later answer.
pub fn copy_and_restore_give_equal_keys_that_stay_equal(family: &Family) {
    let by_copy = |client: &mut Client, key: &[u8]| {
        client.get_with::<()>("COPY", (key, "spare"));
        client.get_with::<()>("RENAME spare", key);
    };
    let by_restore = |client: &mut Client, key: &[u8]| {
        let payload: Vec<u8> = client.get_with("DUMP", key);
        let expiry = client.get_with::<i64>("PTTL", key).max(0);
        client.get_with::<()>("RESTORE", (key, expiry, payload, "REPLACE"));
    };
    let servers = [(); 3].map(|()| family.config().start());
    let mut clients = servers.each_ref().map(|server| server.client());
    let mut wires = servers.each_ref().map(|server| server.wire());
    for command in [family.list_writes(), family.reads_with(TAG)].concat() {
        let key = &command[key_positions(&command).next().unwrap()];
        if clients[0].get_with("EXISTS", key) {
            let digest =
                |client: &mut Client| client.get_with::<Vec<String>>("DEBUG DIGEST-VALUE", key);
            let before = clients.each_mut().map(digest);
            by_copy(&mut clients[1], key);
            by_restore(&mut clients[2], key);
            assert_eq!(
                clients.each_mut().map(digest),
                before,
                "{}",
                shown(&command)
            );
        }
        let failed = wires.each_mut().map(|wire| wire.call(&command)[0] == b'-');
        assert_eq!(failed, [failed[0]; 3], "{}", shown(&command));
    }
    clients
        .iter_mut()
        .for_each(|client| (family.check)(client, TAG));
}

pub fn every_write_keeps_its_keys_ttl(family: &Family) {
    let server = family.config().start();
    let (mut client, mut wire) = (server.client(), server.wire());
    for write in family.list_writes() {
        let had_ttl: bool = client.get_with("EXPIRE", (&write[1], 3600));
        wire.call(&write);
        let ttl: i64 = client.get_with("TTL", &write[1]);
        assert!(!had_ttl || ttl != -1, "{}", shown(&write));
    }
}
