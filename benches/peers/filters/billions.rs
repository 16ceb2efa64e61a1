//! Four billion items in one filter. It takes 6 GB and some minutes, so it runs only when named.

use std::ops::Range;
use std::time::Instant;

use bloomrange_testkit::{Config, Server, encode};

use super::pair::memory_usage;
use crate::report::Report;

const ITEMS: u64 = 4_000_000_000;
const BATCH: u64 = 100_000;
const ABSENT_SAMPLE: u64 = 100_000_000;

pub fn billions(report: &mut Report) {
    let server = Config::with_module_args("bf-max-bytes 8gb").start();
    let start = Instant::now();
    server
        .client()
        .run(&format!("BF.RESERVE plates 0.01 {ITEMS}"));
    report.figure(
        "4 billion at 1%: `BF.RESERVE`",
        "ms",
        start.elapsed().as_secs_f64() * 1e3,
    );

    let (start, cpu_before) = (Instant::now(), server.cpu_time());
    count_yes(&server, "BF.BULKADD", 0..ITEMS);
    report.figure(
        "4 billion at 1%: `BF.BULKADD`, wall time",
        "s",
        start.elapsed().as_secs_f64(),
    );
    let cpu = (server.cpu_time() - cpu_before).as_nanos() as f64;
    report.figure(
        "4 billion at 1%: the server's CPU time an item",
        "ns",
        cpu / ITEMS as f64,
    );
    report.figure(
        "4 billion at 1%: memory",
        "MB",
        memory_usage(&server, "plates") / 1e6,
    );

    let missed = ITEMS - count_yes(&server, "BF.BULKEXISTS", 0..ITEMS);
    assert_eq!(missed, 0, "false negatives");
    let claimed = count_yes(&server, "BF.BULKEXISTS", ITEMS..ITEMS + ABSENT_SAMPLE);
    let percent = 100.0 * claimed as f64 / ABSENT_SAMPLE as f64;
    report.figure(
        "4 billion at 1%: false positives among 100 million others",
        "%",
        percent,
    );
}

/// Each batch is built and sent while the server works on the one before.
fn count_yes(server: &Server, command: &str, numbers: Range<u64>) -> u64 {
    let (mut wire, mut request, mut reply, mut yes) = (server.wire(), Vec::new(), Vec::new(), 0);
    let mut payload = vec![0; 8 * BATCH as usize];
    for start in (numbers.start..=numbers.end).step_by(BATCH as usize) {
        if start < numbers.end {
            payload
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(start..)
                .for_each(|(item, number)| *item = number.to_be_bytes());
            request.clear();
            encode(
                &mut request,
                &[command.as_bytes(), b"plates", b"WIDTH", b"8", &payload],
            );
            wire.send(&request);
        }
        if start > numbers.start {
            reply.clear();
            wire.receive(&mut reply);
            yes += super::pair::ones_in_bitmaps(&reply);
        }
    }
    yes
}
