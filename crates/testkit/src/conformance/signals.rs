//! Keyspace events, WATCH, client tracking and save points: all fire on a change, and only then.

use super::family::{Family, TAG, Way, key_positions};
use crate::server::{Config, Server};
use crate::wire::Wire;
use crate::words::{Words, plain, shown, words};

/// Whatever has been pushed to a RESP3 connection so far.
fn pushed(wire: &mut Wire) -> String {
    wire.send(b"ECHO end\r\n");
    let mut text = Vec::new();
    while !text.ends_with(b"$3\r\nend\r\n") {
        wire.receive(&mut text);
    }
    String::from_utf8(text).unwrap()
}

fn listener(server: &Server, line: &str) -> Wire {
    let mut wire = server.wire();
    wire.call(&["HELLO", "3"]);
    wire.call(&plain(line));
    wire
}

/// Runs a command, and says which of the four signals it gave.
fn signals(server: &Server, command: &Words, key: &[u8]) -> [bool; 4] {
    let mut subscriber = listener(server, "PSUBSCRIBE __keyevent@0__:*");
    let mut tracker = listener(server, "CLIENT TRACKING ON");
    tracker.call(&words("EXISTS", [key]));
    let (mut watcher, mut client) = (server.client(), server.client());
    watcher.get_with::<()>("WATCH", key);
    let changes = client.info_number("rdb_changes_since_last_save");

    server.wire().call(command);
    watcher.run("MULTI");
    [
        pushed(&mut subscriber).contains("pmessage"),
        watcher.get::<Option<Vec<String>>>("EXEC").is_none(),
        pushed(&mut tracker).contains("invalidate"),
        client.info_number("rdb_changes_since_last_save") > changes,
    ]
}

fn notifying(family: &Family) -> Config {
    family.config().line("notify-keyspace-events EA")
}

pub fn every_change_gives_every_signal(family: &Family) {
    let server = notifying(family).start();
    for write in family.list_writes() {
        assert_eq!(
            signals(&server, &write, &write[1]),
            [true; 4],
            "{}",
            shown(&write)
        );
    }
}

pub fn reads_and_writes_that_change_nothing_give_no_signal(family: &Family) {
    let server = family.filled(notifying(family));
    let digest = server.client().digest();
    for command in [family.reads_with(TAG), family.list_idle_writes()].concat() {
        let key = &command[key_positions(&command).next().unwrap()];
        assert_eq!(
            signals(&server, &command, key),
            [false; 4],
            "{}",
            shown(&command)
        );
    }
    assert_eq!(server.client().digest(), digest);
}

pub fn events_have_their_names_and_the_module_class(family: &Family) {
    let server = family.config().line("notify-keyspace-events Ed").start();
    let mut subscriber = listener(&server, "PSUBSCRIBE __keyevent@0__:*");
    family.run(&server, TAG, Way::OneByOne);
    let text = pushed(&mut subscriber);
    let mut events: Vec<_> = (text.lines())
        .filter_map(|line| line.strip_prefix("__keyevent@0__:"))
        .filter(|event| event.contains('.'))
        .collect();
    events.sort_unstable();
    events.dedup();
    assert_eq!(events, family.events);
}

pub fn every_read_enrols_its_keys_for_client_tracking(family: &Family) {
    let server = family.filled(notifying(family));
    for read in family.reads_with(TAG) {
        for key in key_positions(&read).map(|at| &read[at]) {
            let mut tracker = listener(&server, "CLIENT TRACKING ON");
            tracker.call(&read);
            let exists: bool = server.client().get_with("EXPIRE", (key, 3600));
            assert_eq!(
                pushed(&mut tracker).contains("invalidate"),
                exists,
                "{}",
                shown(&read)
            );
        }
    }
}
