//! `add` and `check`.

use std::io::{BufRead, BufReader, Write};
use std::thread;

use bloomrange_testkit::{Config, wait_until};

use crate::inputs::{gzip, items, utf16};
use crate::rig::{Outcome, Rig};

#[test]
fn check_splits_lines_into_those_added_and_the_rest() {
    let rig = Rig::start();
    rig.file("first.gz", gzip(items(0..60_000)));
    let add = "add f first.gz - --capacity 200000 --error-rate 1e-12";
    rig.pipe(add, items(50_000..100_000))
        .says("Added 110,000 items to 'f': 100,000 new");
    assert!(rig.pipe("check f", items(0..150_000)).ok() == items(0..100_000));
    assert!(rig.pipe("check f --missing", items(0..150_000)).ok() == items(100_000..150_000));
}

#[test]
fn marks_line_ends_and_blank_lines_are_no_part_of_an_item() {
    let mut rig = Rig::start();
    rig.file("wide", utf16("é\r\n", u16::to_le_bytes));
    rig.pipe("add f - wide", b"\xef\xbb\xbfa\r\n\r\n \n b \n\xff\0\rlast")
        .says("5 items");
    let added: [&[u8]; 5] = [b"a", b" b ", b"\xff\0", b"last", "é".as_bytes()];
    assert_eq!(
        rig.client.get_with::<Vec<u8>>("BF.MEXISTS f", &added),
        [1; 5]
    );
    assert_eq!(rig.client.int("BF.CARD f"), 5);
}

#[test]
fn options_create_the_filter_and_never_change_one() {
    let mut rig = Rig::start();
    rig.run("add f --capacity 5000").ok();
    rig.pipe("add f --capacity 9", "a\n")
        .says("keeps its capacity");
    assert_eq!(rig.client.get::<Vec<i64>>("BF.INFO f CAPACITY"), [5000]);
    rig.pipe("add f --window 60", "b\n")
        .fails_with("without a window of 60 seconds");
    rig.pipe("add w --window 3d", "a\n").ok();
    rig.pipe("add w --window 259200", "b\n").ok();
    rig.pipe("add w --window 1h", "c\n")
        .fails_with("without a window of 3600 seconds");
    rig.run("add bad --error-rate 2").fails_with("error rate");
}

#[test]
fn a_filter_that_fills_says_how_many_items_it_took() {
    let mut rig = Rig::start();
    rig.client.run("BF.RESERVE f 1e-12 50000 NONSCALING");
    rig.pipe("add f", items(0..90_000))
        .fails_with("stopped after adding 50,000 items");
    assert!(rig.pipe("check f", items(0..90_000)).ok() == items(0..50_000));
}

#[test]
fn a_slow_pipe_is_answered_line_by_line_even_past_the_servers_idle_timeout() {
    let mut rig = Rig::with(&Config::default().line("timeout 1"));
    rig.client.run("BF.MADD f a b");
    let mut child = rig.command("check f").spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    let stdin = child.stdin.as_mut().unwrap();
    stdin.write_all(b"a\n").unwrap();
    assert_eq!(answers.next().unwrap().unwrap(), "a");
    wait_until("the idle command is disconnected", || {
        rig.client.info_number("connected_clients") == 1
    });
    stdin.write_all(b"b\r\nhalf a li").unwrap();
    assert_eq!(answers.next().unwrap().unwrap(), "b");
    Outcome::of_child(child).ok();
}

#[test]
fn a_closed_pipe_ends_endless_input_quietly() {
    let mut rig = Rig::start();
    rig.client.run("BF.ADD f a");
    let mut child = rig.command("check f").spawn().unwrap();
    drop(child.stdout.take());
    let mut stdin = child.stdin.take().unwrap();
    let feeder = thread::spawn(move || while stdin.write_all(&b"a\n".repeat(1000)).is_ok() {});
    assert_eq!(Outcome::of_child(child).stderr, "");
    feeder.join().unwrap();
}

#[test]
#[cfg(target_os = "linux")]
fn memory_does_not_grow_with_the_input() {
    let rig = Rig::start();
    let mut child = rig.command("add f --capacity 10000").spawn().unwrap();
    let block = format!("{}\n", "x".repeat(99)).repeat(10_000);
    (0..200).for_each(|_| {
        child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(block.as_bytes())
            .unwrap()
    });
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let peak = status
        .split_once("VmHWM:")
        .unwrap()
        .1
        .split_whitespace()
        .next();
    assert!(peak.unwrap().parse::<u64>().unwrap() < 40_000, "{status}");
    Outcome::of_child(child).says("2,000,000 items");
}

#[test]
fn writers_at_once_print_each_line_once_between_them() {
    let rig = Rig::start();
    let input = items(0..60_000) + &items(0..100);
    for (key, options) in [("one", ""), ("many", "--shards 5")] {
        let args = format!("add {key} --print-new --error-rate 1e-12 {options}");
        let printed = thread::scope(|scope| {
            let writers = [(); 2].map(|()| {
                let (mut command, input) = (rig.command(&args), &input);
                scope.spawn(move || Outcome::of(&mut command, input))
            });
            writers.map(|writer| writer.join().unwrap().ok().to_owned())
        });
        let mut lines: Vec<_> = printed.iter().flat_map(|text| text.lines()).collect();
        lines.sort_by_key(|line| (line.len(), *line));
        assert!(lines.into_iter().eq(items(0..60_000).lines()));
    }
}

#[test]
fn a_filter_that_fills_has_printed_all_that_it_took() {
    let mut rig = Rig::start();
    rig.client.run("BF.RESERVE f 1e-12 5000 NONSCALING");
    let outcome = rig.pipe("add f --print-new", items(0..9000));
    assert!(outcome.fails_with("after adding 5,000 items").stdout == items(0..5000).as_bytes());
}

#[test]
fn only_a_new_key_gets_the_ttl() {
    let mut rig = Rig::start();
    rig.pipe("add f --ttl 2h", "a\n").ok();
    rig.pipe("add f --ttl 1m", "b\n").ok();
    assert!((7100..=7200).contains(&rig.client.int("TTL f")));
}

#[test]
fn outgrowing_the_capacity_is_said_once() {
    let rig = Rig::start();
    let add = |items| {
        rig.pipe("add f --capacity 1000 --error-rate 1e-9", items)
            .stderr
    };
    assert!(!add(items(0..1000)).contains("outgrown"));
    let said = add(items(0..90_000));
    assert_eq!(
        said.matches("outgrown its capacity of 1,000 items").count(),
        1,
        "{said}"
    );
}

#[test]
fn a_dry_run_tells_the_memory_of_a_full_filter_without_a_server() {
    let mut rig = Rig::start();
    let options = "--capacity 2000000 --error-rate 0.001";
    rig.run(&format!("add f {options}")).ok();
    let (bytes,): (f64,) = rig.client.get("BF.INFO f SIZE");
    rig.server.kill();
    let dry_run = |more: &str| rig.run(&format!("add f --dry-run {more}"));
    dry_run(options).says(&format!(
        "would take {:.2} MB with 2,000,000 items",
        bytes / 1e6
    ));
    dry_run("--capacity 40000000000 --shards 96")
        .says(" GB with")
        .says("in 96 shards of");
    dry_run("--capacity 10000000 --error-rate 0.001 --window 3d").says(" MB with");
    dry_run("--error-rate 2").fails_with("error rate");
    dry_run("--capacity 0").fails_with("capacity");
}

#[test]
#[ignore = "needs util-linux's script, for a terminal"]
fn progress_shows_on_a_terminal_and_nowhere_else() {
    let rig = Rig::start();
    rig.file("lines", items(0..1000));
    let (program, url) = (bloomrange_testkit::built("bloomrange"), rig.server.url());
    let line = format!("{} -u {url} add f lines </dev/null", program.display());
    let mut script = std::process::Command::new("script");
    script
        .args(["-qec", &line, "/dev/null"])
        .env("TERM", "xterm");
    let shown = script
        .current_dir(rig.server.dir())
        .output()
        .unwrap()
        .stdout;
    assert!(String::from_utf8_lossy(&shown).contains("reading lines"));
    assert!(!rig.run("add f lines").stderr.contains("reading"));
}

#[test]
fn options_that_have_no_effect_are_noted() {
    let rig = Rig::start();
    rig.pipe("add s", "a\n").ok();
    rig.pipe("add s --ttl 1h", "z\n")
        .says("its TTL or lack of one");
    rig.run("add x --dry-run")
        .says("the server's bf-initial-size");
}

#[test]
fn a_capacity_may_be_grouped_or_have_a_unit() {
    let rig = Rig::start();
    let dry_run = |capacity: &str| rig.run(&format!("add x --dry-run --capacity {capacity}"));
    for capacity in ["10,000,000", "10_000_000", "10M", "10,000k"] {
        dry_run(capacity).says("with 10,000,000 items");
    }
    for capacity in ["1,5M", "1.5M", "ten", "99999999999G"] {
        dry_run(capacity).fails_with("write a whole number");
    }
}
