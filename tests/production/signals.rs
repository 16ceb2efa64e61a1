//! Keyspace events, WATCH, client tracking and save points: all fire on a change, and only then.

use bloomrange_testkit::{Config, Server, Wire};

use crate::script::{self, SETTINGS, Way};
use crate::support::{Words, plain, words};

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

fn start() -> Server {
    Config::with_module_args(SETTINGS)
        .line("notify-keyspace-events EA")
        .start()
}

#[test]
fn every_change_gives_every_signal() {
    let server = start();
    for write in script::writes(&mut server.client(), "") {
        let key = &write[if write[0] == b"COPY" { 2 } else { 1 }];
        let command = write[..2].join(&b' ').escape_ascii().to_string();
        assert_eq!(signals(&server, &write, key), [true; 4], "{command}");
    }
}

#[test]
fn reads_refusals_and_writes_that_change_nothing_give_no_signal() {
    let server = start();
    script::run(&server, "", Way::OneByOne);
    let idle_writes = [
        "BF.ADD grown item:1",
        "BF.MADD classic item:1 item:2",
        "BF.BULKADD bulk LINES item:1",
        "BF.INSERT window AT 1 ITEMS too-old",
        "BF.INSERT missing NOCREATE ITEMS a",
        "BF.INSERT missing AT 1 ITEMS a",
        "BF.ADD full one-too-many",
        "BF.ADD limited one-too-many",
        "BF.RESERVE grown 0.01 100",
        "BF.RESERVE missing 0.01 100000000",
        "BF.MERGE merged half",
        "BF.MERGE missing half grown",
        "BF.LOADCHUNK loaded-not 7 stray",
        "BF.CLEAR table",
        "IPRANGE.SET table 10.0.0.0/8 NX",
        "IPRANGE.SET table 10.1.2.3 GT EX 1",
        "IPRANGE.SET missing 10.0.0.1 FIELDS range reserved",
        "IPRANGE.DEL table 203.0.113.1",
        "IPRANGE.LOADCHUNK missing 7 stray",
    ];
    let digest = server.client().digest();
    for command in script::reads("").into_iter().chain(idle_writes.map(plain)) {
        let line = command.join(&b' ').escape_ascii().to_string();
        assert_eq!(
            signals(&server, &command, &command[1]),
            [false; 4],
            "{line}"
        );
    }
    assert_eq!(server.client().digest(), digest);
}

#[test]
fn events_have_the_names_in_the_manual_and_the_module_class() {
    let server = Config::with_module_args(SETTINGS)
        .line("notify-keyspace-events Ed")
        .start();
    let mut subscriber = listener(&server, "PSUBSCRIBE __keyevent@0__:*");
    script::run(&server, "", Way::OneByOne);
    server.client().run("IPRANGE.SET churn 10.0.0.3 PX 1");
    std::thread::sleep(std::time::Duration::from_millis(3));
    server.client().run("IPRANGE.SET churn 10.0.0.4");
    let text = pushed(&mut subscriber);
    let mut events: Vec<_> = (text.lines())
        .filter_map(|line| line.strip_prefix("__keyevent@0__:"))
        .filter(|event| event.contains('.'))
        .collect();
    events.sort_unstable();
    events.dedup();
    assert_eq!(
        events.join(" "),
        "bf.add bf.clear bf.loadchunk bf.merge bf.reserve \
         iprange.del iprange.expired iprange.loadchunk iprange.set"
    );
}

#[test]
fn every_read_enrols_its_keys_for_client_tracking() {
    let server = start();
    script::run(&server, "", Way::OneByOne);
    for read in script::reads("") {
        let mut tracker = listener(&server, "CLIENT TRACKING ON");
        tracker.call(&read);
        let key = &read[if read[0] == b"BF.EXISTSIN" { 3 } else { 1 }];
        server.client().get_with::<()>("EXPIRE", (key, 3600));
        assert!(
            pushed(&mut tracker).contains("invalidate"),
            "{}",
            read[0].escape_ascii()
        );
    }
}
