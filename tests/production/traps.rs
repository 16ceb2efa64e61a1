//! Places where the module API, or the usual bindings to it, stop a server or mislead a client.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use bloomrange_testkit::conformance::input::AWKWARD;
use bloomrange_testkit::{Config, Server, module_path};

use crate::support::*;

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
    replica.assert_in_step_with(&primary);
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
