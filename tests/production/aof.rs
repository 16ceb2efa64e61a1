use bloomrange_testkit::{Config, Server};

use crate::load::Load;
use crate::support::{OTHER_SETTINGS, SETTINGS};

fn start(preamble: &str) -> Server {
    Config::with_module_args(SETTINGS)
        .line("appendonly yes")
        .line("appendfsync always")
        .line(&format!("aof-use-rdb-preamble {preamble}"))
        .start()
}

/// After `kill -9`, and with other settings than the AOF was written under.
fn restart(server: &mut Server) {
    server.edit_config(|text| text.replace(SETTINGS, OTHER_SETTINGS));
    server.restart();
    server.assert_no_replay_failed();
}

#[test]
fn a_server_killed_under_load_keeps_every_acknowledged_write() {
    for preamble in ["yes", "no"] {
        let mut server = start(preamble);
        let load = Load::start(server.client().0, &["north"]);
        server.client().run("CONFIG SET rdb-key-save-delay 5000");
        server.client().rewrite_aof();
        load.await_a_day();
        server.kill();
        let (ledger, error) = load.await_failure();
        assert!(error.is_io_error(), "{error}");
        restart(&mut server);
        ledger.assert_kept(&mut server.client().0);
    }
}

#[test]
fn a_key_that_expires_after_the_crash_is_not_revived_by_its_adds() {
    let mut server = start("no");
    let mut client = server.client();
    let mut multi = redis::pipe();
    multi.atomic().cmd("BF.ADD").arg(&["key", "a"]);
    multi.cmd("PEXPIRE").arg(&["key", "200"]);
    multi.cmd("BF.CLEAR").arg("key");
    multi.cmd("BF.ADD").arg(&["key", "b"]);
    multi.exec(&mut client.0).unwrap();
    server.kill();
    std::thread::sleep(std::time::Duration::from_millis(250));
    restart(&mut server);
    assert_eq!(server.client().int("EXISTS key"), 0);
}
