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
