//! Wrong keys, wrong arguments and damaged payloads.

use bloomrange_base::dump::restamp;
use redis::Value;

use super::family::{Family, TAG, key_positions};
use crate::server::Server;
use crate::words::{plain, shown, words};

/// Ends a line, a C string and a format early, if anything takes it for more than bytes.
pub const AWKWARD: &[u8] = "一😀\r\n+OK\0%s%s%n".as_bytes();

pub fn every_command_refuses_each_of_the_servers_own_types(family: &Family) {
    let server = family.filled(family.config());
    let mut client = server.client();
    let mut commands = [family.list_writes(), family.reads_with(TAG)].concat();
    commands.retain(|command| family.owns(&command[0]));
    for creation in [
        "SET key 1",
        "RPUSH key a",
        "SADD key a",
        "ZADD key 1 a",
        "HSET key a 1",
        "XADD key * a 1",
        "ARSET key 0 a",
    ] {
        client.run("DEL key");
        if client.try_with::<()>("", plain(creation)).is_err() {
            // Arrays came with Redis 8.8.
            assert!(creation.starts_with("ARSET"));
            assert!(Server::is_valkey() || Server::version() < (8, 8));
            continue;
        }
        for command in &commands {
            for at in key_positions(command) {
                let mut command = command.clone();
                command[at] = "key".into();
                let error = client.error_with("", &command);
                let mut errors = family.wrong_type_errors.iter().chain(&["WRONGTYPE"]);
                assert!(
                    errors.any(|start| error.starts_with(start)),
                    "{}: {error}",
                    shown(&command)
                );
            }
        }
    }
}

pub fn every_command_checks_its_arity(family: &Family) {
    let server = Server::start();
    let mut client = server.client();
    for name in family.names(&mut client) {
        let rows: Vec<Vec<Value>> = client.get_with("COMMAND INFO", &name);
        // Redis 6.2 lists -1 for every module's command.
        let arity: i64 = redis::from_redis_value_ref(&rows[0][1]).unwrap();
        let too_many = usize::try_from(arity).ok();
        for count in (0..(arity.unsigned_abs() as usize).max(2) - 1).chain(too_many) {
            let error = client.error_with("", words(&name, vec!["1"; count]));
            assert_eq!(
                error,
                format!("ERR wrong number of arguments for '{name}' command")
            );
        }
    }
}

pub fn any_bytes_in_any_argument_get_exactly_one_reply(family: &Family) {
    let server = family.filled(family.config());
    let (commands, long) = (family.list_commands(), AWKWARD.repeat(100));
    let odd: [&[u8]; 7] = [
        AWKWARD,
        &long,
        b"\xff\xfe",
        b"",
        b"-1",
        b"nan",
        b"9223372036854775807",
    ];
    for protocol in ["2", "3"] {
        let mut wire = server.wire();
        wire.call(&["HELLO", protocol]);
        for mut command in commands.clone() {
            command.truncate(9);
            let shortened = (1..=command.len()).map(|length| command[..length].to_vec());
            let changed = (1..command.len()).flat_map(|at| {
                odd.map(|word| [&command[..at], &[word.to_vec()], &command[at + 1..]].concat())
            });
            for command in shortened.chain(changed) {
                let reply = wire.call(&command);
                let is_text = reply.is_ascii() && reply.len() < 512;
                assert!(reply[0] != b'-' || is_text, "{}", shown(&command));
                assert_eq!(wire.call(&["PING"]), b"+PONG\r\n", "{}", shown(&command));
            }
        }
    }
}

pub fn a_damaged_restore_payload_never_stops_the_server(family: &Family) {
    let mut server = family.filled(family.config().line("rdbcompression no"));
    let mut client = server.client();
    assert!(!family.small_keys.is_empty());
    for &(key, has_checksums) in family.small_keys {
        let payload: Vec<u8> = client.get_with("DUMP", key.replace('@', TAG));
        let (value, footer) = payload.split_at(payload.len() - 10);
        let mut restores = |value: &[u8]| {
            // The payload's own checksum is made right, so that the damage reaches the module.
            let payload = restamp([value, footer].concat()).unwrap();
            let outcome = client.try_with::<()>("RESTORE damaged 0", (payload, "REPLACE"));
            if let Err(error) = outcome {
                assert!(error.to_string().contains("Bad data format"), "{error}");
                return false;
            }
            (family.use_damaged)(&mut client);
            if let Some(payload) = client.get::<Option<Vec<u8>>>("DUMP damaged") {
                client.get_with::<()>("RESTORE damaged 0", (payload, "REPLACE"));
            }
            true
        };
        assert!(restores(value));
        // The first ten bytes name the type, and are the server's to check.
        for at in 10..value.len() {
            let cut = &value[..at.min(value.len() - 2)];
            assert!(!(restores(cut) && has_checksums), "{key} cut at {at}");
            for flip in [0x01, 0x80] {
                let mut damaged = value.to_vec();
                damaged[at] ^= flip;
                assert!(
                    !(restores(&damaged) && has_checksums),
                    "{key} changed at {at}"
                );
            }
        }
    }
    assert!(server.log().contains("cannot load the key 'damaged'"));
    client.run("DEL damaged");
    let digest = client.digest();
    server.save_and_restart();
    assert_eq!(server.client().digest(), digest);
}
