//! Files that an earlier release wrote must load, and give the answers that they gave then.
//!
//! Each `NAME.json` in tests/fixtures/formats holds commands and their replies, a character for
//! each byte. They are run after loading `NAME.rdb`, and after loading each `NAME*.aof`.

use std::fs;
use std::path::PathBuf;

use bloomrange_testkit::{Config, Server};

use crate::support::*;

/// Fills a server, and returns the commands to record.
type Fill = fn(&Server) -> Vec<Words>;

/// A new stored format gets a new name here. The files of a released one never change.
const FORMATS: [(&str, Fill); 2] = [("1", fill), ("cuckoo-1", fill_with_cuckoo_filters)];
const FILES: [&str; 3] = [".rdb", "-commands.aof", "-rewritten.aof"];

type Transcript = Vec<(Vec<String>, String)>;

fn fixture(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/formats")
        .join(name)
}

fn text(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

fn bytes(text: impl AsRef<str>) -> Vec<u8> {
    text.as_ref()
        .chars()
        .map(|character| character as u8)
        .collect()
}

#[test]
fn the_files_of_every_stored_format_load_with_their_recorded_answers() {
    let names = fs::read_dir(fixture(""))
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    let names: Vec<_> = names
        .filter_map(|name| Some(name.to_str()?.strip_suffix(".json")?.to_owned()))
        .collect();
    assert_eq!(names.len(), FORMATS.len());
    for name in names {
        let json = fs::read(fixture(&format!("{name}.json"))).unwrap();
        let transcript: Transcript = serde_json::from_slice(&json).unwrap();
        for file in FILES.map(|ending| format!("{name}{ending}")) {
            let contents = fs::read(fixture(&file)).unwrap();
            let server = match file.ends_with(".rdb") {
                true => Config::default().file("dump.rdb", &contents),
                false => Config::default()
                    .line("appendonly yes")
                    .file("appendonly.aof", &contents),
            }
            .start();
            let mut wire = server.wire();
            for (command, reply) in &transcript {
                let found = text(&wire.call(&Vec::from_iter(command.iter().map(bytes))));
                assert_eq!(&found, reply, "{file}: {:?}", &command[..2]);
            }
        }
    }
}

/// The window is 126 years long, so these times stay inside it. They lie in three slices.
const TIMES: [u64; 3] = [1_600_000_000_000, 1_650_000_000_000, 1_700_000_000_000];

const FILTERS: [(&str, &str); 8] = [
    ("blocked", "0.2 20"),
    ("fixed", "0.1 400 NONSCALING"),
    ("two-lines", "0.001 50 EXPANSION 1"),
    ("two-hashes", "1e-20 100 EXPANSION 4"),
    ("classic", "0.2 20 CLASSIC"),
    ("classic-fixed", "0.1 400 NONSCALING CLASSIC"),
    ("window", "0.25 100 WINDOW 4000000000 SLICES 256"),
    ("empty-window", "0.25 100 WINDOW 4000000000 SLICES 256"),
];

/// The items are pairs of letters, up to 676 of them.
fn pairs(numbers: std::ops::Range<usize>) -> [Vec<u8>; 1] {
    let pair = |number| [b'a' + (number / 26) as u8, b'a' + (number % 26) as u8];
    [numbers.flat_map(pair).collect()]
}

fn add(key: &str, round: usize) -> Words {
    let at = if key.ends_with("window") {
        format!("AT {}", TIMES[round])
    } else {
        String::new()
    };
    words(
        &format!("BF.BULKADD {key} {at} WIDTH 2"),
        pairs(round * 100..(round + 1) * 100),
    )
}

fn fill(server: &Server) -> Vec<Words> {
    let (client, mut later) = (&mut server.client(), Vec::new());
    for (key, parameters) in FILTERS {
        client.run(&format!("BF.RESERVE {key} {parameters}"));
        if key != "empty-window" {
            run_all(client, &[add(key, 0), add(key, 1)]);
        }
    }
    client.run("BF.MERGE merged fixed");
    for range in [
        "10.0.0.0/8 FIELDS country 中国 city 广州市",
        "10.1.0.0/16 FIELDS country 中国 city 广州市",
        "10.1.2.3 PXAT 9000000000000 FIELDS why scan",
        "11.0.0.0-11.0.0.77",
        "255.255.255.255 FIELDS last 1",
        "::/0 FIELDS all 1",
        "2001:db8::5-2001:db8::9 FIELDS city Lyon",
    ] {
        client.run(&format!("IPRANGE.SET table {range}"));
    }
    client.run("IPRANGE.DEL table 10.1.0.0/16");

    let source = Server::start();
    fill_table(&mut source.client(), "long", 25_000);
    for mut chunks in [
        loads(client, "BF", "blocked", "upload"),
        loads(client, "BF", "classic", "classic-upload"),
        loads(&mut source.client(), "IPRANGE", "long", "table-upload"),
    ] {
        later.extend(chunks.pop());
        run_all(client, &chunks);
    }

    // Adds after the load pin the sizes and probes of the sub-filters still to come.
    let filters = FILTERS.map(|(key, _)| key);
    for key in filters
        .into_iter()
        .chain(["merged", "upload", "classic-upload"])
    {
        let lookup = words(&format!("BF.BULKEXISTS {key} WIDTH 2"), pairs(0..676));
        later.extend([
            plain(&format!("TYPE {key}")),
            lookup.clone(),
            add(key, 2),
            lookup,
        ]);
        later.push(plain(&format!("BF.DEBUG {key}")));
    }
    later.extend(
        [
            "IPRANGE.SCAN table 0 COUNT 100",
            "IPRANGE.MGET table 10.1.2.3 10.1.2.4 11.0.0.78 2001:db8::9 2001:db8::a",
            "IPRANGE.CARD table-upload",
            "IPRANGE.MGET table-upload 0 23000 24999 25000",
        ]
        .map(plain),
    );
    later
}

const CUCKOO_FILTERS: [(&str, &str); 7] = [
    ("grown", "20 ERROR 0.25"),
    ("default", "40"),
    ("wide", "30 ERROR 1e-6 EXPANSION 4"),
    ("two-hashes", "100 ERROR 1e-12"),
    ("fixed", "250 ERROR 0.1 EXPANSION 0"),
    ("classic", "64 CLASSIC"),
    (
        "classic-wide",
        "50 BUCKETSIZE 3 MAXITERATIONS 9 EXPANSION 2",
    ),
];

fn fill_with_cuckoo_filters(server: &Server) -> Vec<Words> {
    let (client, mut later) = (&mut server.client(), Vec::new());
    let each =
        |command: &str, key: &str, numbers| words(&format!("CF.{command} {key}"), items(numbers));
    let insert = |key: &str, numbers| each("INSERT", &format!("{key} ITEMS"), numbers);
    let deletes = |key: &str, numbers: std::ops::Range<u64>| {
        Vec::from_iter(numbers.map(|number| each("DEL", key, number..number + 1)))
    };
    for (key, parameters) in CUCKOO_FILTERS {
        client.run(&format!("CF.RESERVE {key} {parameters}"));
        client.get_with::<()>(&format!("CF.INSERT {key} ITEMS"), ["copied"; 10].as_slice());
        run_all(client, &[insert(key, 0..200)]);
        run_all(client, &deletes(key, 0..98));
    }
    client.run("CF.RESERVE empty 1000");
    client.run("CF.INSERT bare ITEMS item:99 item:100 copied copied");
    // In so small a table, some set of items leaves one in the stash, which shows in the size.
    let other = Server::start();
    let trial = &mut other.client();
    let stashing = (0..).map(|n| n * 16..n * 16 + 16).find(|numbers| {
        trial.run("DEL stashed");
        trial.run("CF.RESERVE stashed 16 ERROR 1e-4");
        let empty = trial.int("MEMORY USAGE stashed");
        run_all(trial, &[insert("stashed", numbers.clone())]);
        trial.int("MEMORY USAGE stashed") > empty
    });
    let stashing = stashing.unwrap();
    client.run("CF.RESERVE stashed 16 ERROR 1e-4");
    run_all(client, &[insert("stashed", stashing.clone())]);
    later.push(each("MEXISTS", "stashed", stashing));

    let mut chunks = loads(client, "CF", "classic", "upload");
    later.extend(chunks.pop());
    run_all(client, &chunks);

    // Writes after the load pin the tables still to come, and the digest pins every move.
    let keys = CUCKOO_FILTERS.map(|(key, _)| key);
    for key in keys.into_iter().chain(["upload", "empty", "bare"]) {
        let (lookup, debug) = (
            each("MEXISTS", key, 0..500),
            plain(&format!("CF.DEBUG {key}")),
        );
        later.extend([plain(&format!("TYPE {key}")), lookup.clone(), debug.clone()]);
        later.extend(deletes(key, 98..110));
        later.extend([insert(key, 200..400), plain(&format!("CF.COMPACT {key}"))]);
        later.extend([lookup, debug, plain(&format!("CF.COUNT {key} copied"))]);
        later.push(plain(&format!("DEBUG DIGEST-VALUE {key}")));
    }
    later
}

#[test]
#[ignore = "writes the fixtures that are missing; needs Redis 6.2, whose files every server loads"]
fn write_the_fixtures() {
    for (name, fill) in FORMATS {
        if !fixture(&format!("{name}.json")).exists() {
            write(name, fill);
        }
    }
}

fn write(name: &str, fill: Fill) {
    assert_eq!(Server::version(), (6, 2));
    let server = Config::default()
        .line("appendonly yes")
        .line("appendfsync always")
        .line("aof-use-rdb-preamble no")
        .start();
    let later = fill(&server);
    fs::create_dir_all(fixture("")).unwrap();
    let keep = |file: &str, ending: &str| {
        let contents = fs::read(server.dir().join(file)).unwrap();
        fs::write(fixture(&format!("{name}{ending}")), contents).unwrap();
    };
    server.client().run("SAVE");
    keep("dump.rdb", FILES[0]);
    keep("appendonly.aof", FILES[1]);
    server.client().rewrite_aof();
    keep("appendonly.aof", FILES[2]);

    let mut wire = server.wire();
    let record = |command: &Words| {
        let reply = text(&wire.call(command));
        assert!(!reply.starts_with('-'), "{reply}");
        let command: Vec<_> = command.iter().map(|word| text(word)).collect();
        serde_json::to_string(&(command, reply)).unwrap()
    };
    let lines: Vec<_> = later.iter().map(record).collect();
    fs::write(
        fixture(&format!("{name}.json")),
        format!("[\n{}\n]\n", lines.join(",\n")),
    )
    .unwrap();
}
