//! Places where the module API, or the usual bindings to it, stop a server or mislead a client.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use bloomrange_testkit::{Config, Server, module_path};

use crate::script::{self, SETTINGS, Way};
use crate::support::*;

const AWKWARD: &[u8] = "一😀\r\n+OK\0%s%s%n".as_bytes();

fn our_commands(server: &Server) -> Vec<Words> {
    let mut commands = [script::writes(&mut server.client(), ""), script::reads("")].concat();
    commands.retain(|command| command[0].contains(&b'.'));
    commands
}

#[test]
fn every_command_refuses_each_of_the_servers_own_types() {
    let server = Server::start();
    let (mut client, commands) = (server.client(), our_commands(&server));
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
        for mut command in commands.clone() {
            let is_many = matches!(&*command[0], b"BF.EXISTSIN" | b"BF.MERGE");
            command[1 + usize::from(is_many)] = "key".into();
            if is_many {
                command.truncate(3);
            }
            let error = client.error_with("", &command);
            assert!(
                error.starts_with("WRONGTYPE"),
                "{}: {error}",
                command[0].escape_ascii()
            );
        }
    }
}

#[test]
fn any_bytes_in_any_argument_and_any_number_of_arguments_get_exactly_one_reply() {
    let server = Config::with_module_args(SETTINGS).start();
    let commands = our_commands(&server);
    script::run(&server, "", Way::OneByOne);
    let long = AWKWARD.repeat(100);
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
                let shown = || command.join(&b' ').escape_ascii().to_string();
                assert!(
                    reply[0] != b'-' || (reply.is_ascii() && reply.len() < 512),
                    "{}",
                    shown()
                );
                assert_eq!(wire.call(&["PING"]), b"+PONG\r\n", "{}", shown());
            }
        }
    }
}

#[test]
fn names_and_values_of_any_bytes_survive_replication_and_a_rewritten_aof() {
    let config = Config::default()
        .line("appendonly yes")
        .line("aof-use-rdb-preamble no");
    let mut primary = config.start();
    let replica = primary.start_replica(Config::default());
    let (filter, table) = ([AWKWARD, b"\xff"].concat(), [AWKWARD, b"\xfe"].concat());
    let mut client = primary.client();
    client.get_with::<()>("BF.INSERT", (&filter, "WINDOW", 3600, "ITEMS", &filter));
    client.get_with::<()>(
        "IPRANGE.SET",
        (&table, "::1", "EX", 3600, "FIELDS", &filter, &table),
    );
    assert_in_step(&replica, &primary);
    client.rewrite_aof();
    primary.restart();
    let mut client = primary.client();
    assert!(client.get_with::<bool>("BF.EXISTS", (&filter, &filter)));
    let values: Vec<Vec<u8>> = client.get_with("IPRANGE.GET", (&table, "::1", "FIELDS", &filter));
    assert_eq!(values, [table]);
}

#[test]
fn a_failed_load_logs_its_argument_as_text_and_a_later_load_works() {
    let server = Config::bare().start();
    let (mut client, path) = (server.client(), module_path().display().to_string());
    client.error_with("MODULE LOAD", (&path, "bf-initial-size", 7, "%s%s%s%n", 1));
    assert!(server.log().contains("there is no setting '%s%s%s%n'"));
    client.get_with::<()>("MODULE LOAD", &path);
    client.run("BF.ADD key item:0");
    assert_eq!(client.get::<[u64; 1]>("BF.INFO key CAPACITY"), [100]);

    client.error_with("MODULE LOAD", (&path, "bf-initial-size", 7));
    assert!(
        client
            .error("MODULE UNLOAD bloomrange")
            .contains("data types")
    );
    client.run("BF.ADD second item:0");
    assert_eq!(client.get::<[u64; 1]>("BF.INFO second CAPACITY"), [100]);
    assert_holds(&mut client, "key", 0..1);
}

#[test]
fn the_server_refuses_the_module_without_its_execute_bit() {
    let server = Config::bare().start();
    let path = server.dir().join("module.so");
    fs::copy(module_path(), &path).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
    server.client().error_with("MODULE LOAD", path.to_str());
    assert!(server.log().contains("execute permissions"));
}

#[test]
fn an_rdb_file_needs_the_module_only_while_it_holds_the_modules_keys() {
    let server = Server::start();
    let mut client = server.client();
    let start_without = |client: &mut bloomrange_testkit::Client| {
        client.run("SAVE");
        let rdb = fs::read(server.dir().join("dump.rdb")).unwrap();
        Config::bare().file("dump.rdb", &rdb).try_start()
    };
    client.run("SET plain 1");
    client.run("BF.ADD filter a");
    assert!(
        start_without(&mut client)
            .err()
            .unwrap()
            .contains("br-filter")
    );
    client.run("DEL filter");
    assert_eq!(
        start_without(&mut client)
            .unwrap()
            .client()
            .int("GET plain"),
        1
    );
}

/// Every other test kills its server, which runs none of the module's destructors.
#[test]
fn a_shutdown_saves_every_key_and_ends_cleanly() {
    let mut server = Config::with_module_args(SETTINGS).start();
    script::run(&server, "", Way::OneByOne);
    let digest = server.client().digest();
    server.client().error("SHUTDOWN SAVE");
    server.restart();
    assert_eq!(server.client().digest(), digest);
}

#[test]
fn every_write_keeps_its_keys_ttl() {
    let server = Config::with_module_args(SETTINGS).start();
    let (mut client, mut wire) = (server.client(), server.wire());
    for write in script::writes(&mut client, "") {
        let had_ttl: bool = client.get_with("EXPIRE", (&write[1], 3600));
        wire.call(&write);
        let ttl: i64 = client.get_with("TTL", &write[1]);
        assert!(!had_ttl || ttl != -1, "{}", write[0].escape_ascii());
    }
}

/// Every replication test rests on this.
#[test]
fn the_digest_sees_every_write() {
    let server = Config::with_module_args(SETTINGS).start();
    let (mut client, mut wire) = (server.client(), server.wire());
    for write in script::writes(&mut client, "") {
        let before = client.digest();
        wire.call(&write);
        assert_ne!(
            client.digest(),
            before,
            "{}",
            write[..2].join(&b' ').escape_ascii()
        );
    }
}
