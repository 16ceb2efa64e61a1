//! Building aside and swapping, seen by other clients.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use bloomrange_testkit::Config;

use crate::inputs::networks;
use crate::rig::{Outcome, Rig, bloomrange};

/// Passes one client through to a server, and stops where a word is sent for the n-th time.
pub struct Gate {
    pub url: String,
    pub reached: Receiver<()>,
    pub open: Sender<()>,
}

impl Gate {
    pub fn before(word: &'static str, mut nth: usize, rig: &Rig) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("redis://{}", listener.local_addr().unwrap());
        let mut server = TcpStream::connect(("127.0.0.1", rig.server.port())).unwrap();
        let ((arrive, reached), (open, opened)) = (channel(), channel());
        thread::spawn(move || {
            let mut client = listener.accept().unwrap().0;
            let (mut from, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
            thread::spawn(move || std::io::copy(&mut from, &mut to));
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = client.read(&mut buffer) {
                let has_word = nth > 0 && String::from_utf8_lossy(&buffer[..count]).contains(word);
                nth -= usize::from(has_word);
                if has_word && nth == 0 {
                    arrive.send(()).unwrap();
                    if opened.recv().is_err() {
                        break;
                    }
                }
                server.write_all(&buffer[..count]).unwrap();
            }
            server.shutdown(Shutdown::Both)
        });
        Self { url, reached, open }
    }
}

/// Imports over a table of two ranges, and runs `meanwhile` just before the swap.
fn import_interrupted(meanwhile: impl FnOnce(&mut Rig, &str)) -> (Rig, Outcome) {
    let mut rig = Rig::start();
    rig.import("", networks(2, "old")).ok();
    rig.file("new", networks(3, "new"));
    let gate = Gate::before("RENAME", 1, &rig);
    let mut command = bloomrange(&gate.url, "import t new");
    let child = command.current_dir(rig.server.dir()).spawn().unwrap();
    gate.reached.recv().unwrap();
    let (temporary,): (String,) = rig.client.get("KEYS t?*");
    meanwhile(&mut rig, &temporary);
    gate.open.send(()).unwrap();
    (rig, Outcome::of_child(child))
}

#[test]
fn readers_see_the_old_table_or_the_new_and_never_a_mix_or_a_gap() {
    let mut rig = Rig::start();
    rig.import("", networks(200_000, "old")).ok();
    rig.file("new", networks(200_000, "new"));
    let mut child = rig.command("import t new").spawn().unwrap();
    let mut seen = Vec::new();
    loop {
        let finished = child.try_wait().unwrap().is_some();
        let ends: Vec<Vec<String>> = rig
            .client
            .get("IPRANGE.MGET t 1.0.0.0 4.13.63.0 FIELDS edition");
        seen.push(ends.concat().join(" "));
        seen.dedup();
        if finished {
            break;
        }
    }
    assert_eq!(seen, ["old old", "new new"]);
    assert_eq!((rig.client.int("DBSIZE"), rig.client.int("TTL t")), (1, -1));
    bloomrange_testkit::wait_until("the old table is freed in the background", || {
        rig.client.info_number("lazyfreed_objects") == 1
    });
}

#[test]
fn a_killed_importer_leaves_the_old_table_and_a_key_that_expires() {
    let mut rig = Rig::start();
    rig.import("", networks(2, "old")).ok();
    rig.file("new", networks(200_000, "new"));
    // The first is after one chunk of several, and the second after the last.
    for (word, nth) in [("LOADCHUNK", 2), ("RENAME", 1)] {
        let gate = Gate::before(word, nth, &rig);
        let mut command = bloomrange(&gate.url, "import t new");
        let mut child = command.current_dir(rig.server.dir()).spawn().unwrap();
        gate.reached.recv().unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        let (temporary,): (String,) = rig.client.get("KEYS t?*");
        assert!((1..=120).contains(&rig.client.int(&format!("TTL {temporary}"))));
        assert_eq!(rig.client.int("IPRANGE.CARD t"), 2);
        rig.client.run(&format!("DEL {temporary}"));
    }
}

#[test]
fn losing_the_new_table_at_the_last_moment_keeps_the_old() {
    let (mut rig, outcome) = import_interrupted(|rig, temporary| {
        rig.client.run(&format!("DEL {temporary}"));
    });
    outcome.fails_with("evicted or deleted");
    assert_eq!(rig.client.int("IPRANGE.CARD t"), 2);
}

#[test]
fn a_ban_set_at_the_last_moment_is_not_lost() {
    let (mut rig, outcome) = import_interrupted(|rig, _| {
        rig.client.run("IPRANGE.SET t 192.0.2.1 EX 600");
    });
    outcome.fails_with("live bans");
    assert_eq!(rig.client.int("IPRANGE.EXISTS t 192.0.2.1"), 1);
    assert_eq!(rig.client.int("DBSIZE"), 1);
}

#[test]
fn a_server_that_runs_out_of_memory_keeps_the_old_table_and_nothing_else() {
    let mut rig = Rig::start();
    rig.import("", networks(2, "old")).ok();
    let limit = rig.client.info_number("used_memory") + (4 << 20);
    rig.client.run(&format!("CONFIG SET maxmemory {limit}"));
    rig.pipe("import t", networks(400_000, "new"))
        .fails_with("maxmemory");
    assert_eq!(
        (rig.client.int("DBSIZE"), rig.client.int("IPRANGE.CARD t")),
        (1, 2)
    );
}

#[test]
fn an_import_reaches_replicas_and_the_aof() {
    let mut rig = Rig::with(
        &Config::default()
            .line("appendonly yes")
            .line("appendfsync always"),
    );
    let replica = rig.server.start_replica(Config::default());
    rig.import("", networks(100_000, "old")).ok();
    rig.pipe("import t", networks(100_000, "new")).ok();
    replica.await_sync_with(&rig.server);
    let digest = rig.client.digest();
    assert_eq!(replica.client().digest(), digest);
    Outcome::of(&mut bloomrange(&replica.url(), "import u"), "192.0.2.1")
        .fails_with("name the primary");
    rig.server.restart();
    assert_eq!(rig.server.client().digest(), digest);
}
