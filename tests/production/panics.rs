//! A value never outlives a panic half changed. No real command is known to panic, so these use
//! `faulty_module.rs`.

use std::fs;

use bloomrange_testkit::{Config, built};

#[test]
fn a_panic_is_an_error_until_a_value_is_lent_and_then_stops_the_server_with_nothing_lost() {
    // `cargo test` builds it, as does `cargo build --examples`.
    let module = built("../debug/examples/libfaulty.so");
    let config = Config::bare()
        .module(&module, "")
        .line("crash-log-enabled no");
    let mut server = config
        .line("appendonly yes")
        .line("appendfsync always")
        .start();
    let mut client = server.client();
    client.run("FAULTY.CREATE key");
    let digest = client.digest();
    assert!(client.error("FAULTY.LOOK key").contains("internal error"));
    assert_eq!(client.digest(), digest);

    assert!(
        client
            .try_with::<()>("FAULTY.CHANGE", "key")
            .unwrap_err()
            .is_io_error()
    );
    assert!(
        server
            .log()
            .contains("the key 'key' is not kept half changed")
    );
    // These panics were meant, and a server's log must show none when it is dropped.
    fs::write(server.dir().join("server.log"), "").unwrap();
    server.restart();
    assert_eq!(server.client().digest(), digest);
}
