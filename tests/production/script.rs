//! Every write command in each form that replays differently, and every read command.

use bloomrange_testkit::{Client, Server};
use redis::Value;

use crate::support::{Words, assert_holds, commands_flagged, items, loads, now, plain, words};

/// Small enough for the script's filters to grow, and for two of them to meet the limit.
pub const SETTINGS: &str =
    "bf-error-rate 0.002 bf-initial-size 50 bf-expansion-factor 3 bf-max-bytes 100000";

#[derive(Clone, Copy, Debug)]
pub enum Way {
    OneByOne,
    InMulti,
    InLua,
}

pub const WAYS: [Way; 3] = [Way::OneByOne, Way::InMulti, Way::InLua];

/// Runs commands that each start with their number of words.
const LUA: &str = "
    local at = 1
    while at <= #ARGV do
        redis.pcall(unpack(ARGV, at + 1, at + ARGV[at]))
        at = at + ARGV[at] + 1
    end";

/// Each command changes one key, and every key starts with `prefix`. Some stop at an error midway.
pub fn writes(client: &mut Client, prefix: &str) -> Vec<Words> {
    let (recent, lines) = (now() - 1_000_000, items(0..400).join("\n"));
    let line = |line: &str| line.replace('@', prefix);
    let one = |text: &str| plain(&line(text));
    let many = |text: &str| words(&line(text), items(0..400));
    let bulk = |text: &str| words(&line(text), [&lines]);
    let mut writes = vec![
        one("BF.ADD @added item:0"),
        many("BF.MADD @grown"),
        many("BF.INSERT @inserted CAPACITY 30 ERROR 0.0001 ITEMS"),
        one("BF.RESERVE @classic 0.01 60 CLASSIC"),
        many("BF.MADD @classic"),
        one("BF.RESERVE @capped 0.5 1000"),
        bulk("BF.BULKADD @bulk LINES"),
        one("BF.BULKADD @bulk WIDTH 2 aabbcc"),
        many("BF.INSERT @full CAPACITY 100 NONSCALING ITEMS"),
        one("BF.RESERVE @bulk-full 0.001 100 NONSCALING"),
        bulk("BF.BULKADD @bulk-full LINES"),
        many("BF.INSERT @limited CAPACITY 100 EXPANSION 30000 ITEMS"),
        one("BF.RESERVE @bulk-limited 0.001 100 EXPANSION 30000"),
        bulk("BF.BULKADD @bulk-limited LINES"),
        one("BF.RESERVE @window 0.01 200 WINDOW 3600 SLICES 6"),
        one("BF.ADD @window item:0"),
        many(&format!("BF.INSERT @window AT {recent} ITEMS")),
        bulk("BF.BULKADD @window LINES"),
        bulk(&format!("BF.BULKADD @window AT {} LINES", recent - 900_000)),
        many("BF.INSERT @new-window WINDOW 3600 ITEMS"),
        many("BF.INSERT @half CAPACITY 1000 ITEMS"),
        one("BF.INSERT @other-half CAPACITY 1000 ITEMS item:400"),
        one("BF.MERGE @merged @half @other-half"),
        one("BF.MERGE @other-half @half"),
        many("BF.MADD @cleared"),
        one("PEXPIREAT @cleared 4102444800000"),
        one("BF.CLEAR @cleared"),
        one("COPY @grown @copied"),
        one("IPRANGE.SET @table 10.0.0.0/8 FIELDS city 广州市"),
        one("IPRANGE.SET @table 10.1.2.3 EX 7200 FIELDS why scan"),
        one("IPRANGE.SET @table 10.1.2.3 GT PX 9000000"),
        one("IPRANGE.SET @table 2001:db8::/32 NX EXAT 4102444800"),
        one("IPRANGE.SET @table 192.0.2.0/24"),
        one("IPRANGE.DEL @table 192.0.2.0/24 198.51.100.1"),
        one("IPRANGE.SET @churn 10.0.0.0/8"),
        one("IPRANGE.SET @churn 10.0.0.1 PX 1"),
        one("IPRANGE.SET @churn 10.0.0.2"),
        one("IPRANGE.SET @churn 10.0.0.2 PXAT 1"),
        one("IPRANGE.SET @emptied 10.0.0.1"),
        one("IPRANGE.DEL @emptied 10.0.0.1"),
    ];
    let source = line("@source");
    for (family, key, creation) in [
        ("BF", "@loaded", "BF.RESERVE @source 0.01 9 BLOCKED 1"),
        ("BF", "@loaded-classic", "BF.RESERVE @source 0.01 9 CLASSIC"),
        ("IPRANGE", "@loaded-table", "IPRANGE.SET @source ::/0"),
    ] {
        client.run(&line(creation));
        if family == "BF" {
            client.get_with::<()>("", many("BF.MADD @source"));
            writes.extend(loads(client, family, &source, &line(&format!("{key}-not"))).drain(..1));
        }
        writes.extend(loads(client, family, &source, &line(key)));
        client.run(&line("DEL @source"));
    }
    writes
}

pub fn reads(prefix: &str) -> Vec<Words> {
    let reads = [
        "BF.EXISTS @window item:1",
        "BF.MEXISTS @grown item:1 other",
        "BF.BULKEXISTS @classic LINES item:1",
        "BF.EXISTSIN item:1 @grown @window @missing",
        "BF.CARD @window",
        "BF.INFO @window FULL",
        "BF.DEBUG @grown",
        "BF.SCANDUMP @grown 0",
        "IPRANGE.GET @table 10.1.2.3",
        "IPRANGE.MGET @table 10.1.2.3 ::1 FIELDS city",
        "IPRANGE.EXISTS @churn 10.0.0.1",
        "IPRANGE.MATCHES @table 10.1.2.3",
        "IPRANGE.SCAN @churn 0",
        "IPRANGE.CARD @churn",
        "IPRANGE.INFO @table",
        "IPRANGE.SCANDUMP @table 0",
    ];
    reads.map(|read| plain(&read.replace('@', prefix))).into()
}

/// Runs all the writes, and checks that they took effect.
pub fn run(server: &Server, prefix: &str, way: Way) {
    let (mut client, mut wire) = (server.client(), server.wire());
    let writes = writes(&mut client, prefix);
    let commands = match way {
        Way::OneByOne => writes,
        Way::InMulti => [vec![plain("MULTI")], writes, vec![plain("EXEC")]].concat(),
        Way::InLua => {
            let counted =
                (writes.into_iter()).flat_map(|write| words(&write.len().to_string(), write));
            vec![[words("EVAL", [LUA, "0"]), counted.collect()].concat()]
        }
    };
    commands.iter().for_each(|command| drop(wire.call(command)));
    assert_took_effect(&mut client, prefix);
}

#[track_caller]
pub fn assert_took_effect(client: &mut Client, prefix: &str) {
    let whole = "grown inserted classic bulk window new-window merged other-half copied loaded \
                 loaded-classic";
    for key in whole.split(' ') {
        assert_holds(client, &format!("{prefix}{key}"), 0..400);
    }
    for key in ["full", "bulk-full", "limited", "bulk-limited"] {
        assert_holds(client, &format!("{prefix}{key}"), 0..100);
        assert_eq!(client.int(&format!("BF.CARD {prefix}{key}")), 100, "{key}");
    }
    for (read, answer) in [
        ("BF.CARD @cleared", 0),
        ("EXISTS @emptied @loaded-not @loaded-classic-not", 2),
        ("IPRANGE.CARD @table", 3),
        ("IPRANGE.CARD @loaded-table", 1),
    ] {
        assert_eq!(client.int(&read.replace('@', prefix)), answer, "{read}");
    }
    assert!(client.int(&format!("TTL {prefix}cleared")) > 0);
}

#[test]
fn the_script_leaves_out_no_command() {
    let server = Server::start();
    let mut client = server.client();
    let writes = writes(&mut client, "");
    for (flag, script) in [("write", writes), ("readonly", reads(""))] {
        let commands = commands_flagged(&mut client, flag);
        assert!(commands.len() >= 11);
        for name in commands {
            let runs_it = |words: &Words| words[0].eq_ignore_ascii_case(name.as_bytes());
            assert!(script.iter().any(runs_it), "{name}");
        }
    }
}

#[test]
fn every_read_answers_in_multi_and_lua_as_it_does_alone() {
    let server = bloomrange_testkit::Config::with_module_args(SETTINGS).start();
    run(&server, "", Way::OneByOne);
    let mut client = server.client();
    for read in reads("") {
        let alone: Value = client.get_with("", &read);
        let mut multi = redis::pipe();
        multi.atomic().add_command(redis::Cmd::new()).arg(&read);
        assert_eq!(multi.query(&mut client.0), Ok((alone.clone(),)));
        let script = "return redis.call(unpack(ARGV))";
        assert_eq!(client.get_with::<Value>("EVAL", (script, 0, &read)), alone);
    }
}
