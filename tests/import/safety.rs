//! Input that is broken, compressed or too large.

use std::process::{Command, Stdio};

use bloomrange_testkit::built;

use crate::cases::path;
use crate::inputs::{gzip, networks};
use crate::rig::{Outcome, Rig};

#[test]
fn a_refused_import_leaves_the_old_table_even_when_forced() {
    let mut rig = Rig::start();
    rig.import("", networks(2, "old")).ok();
    let (before, gzipped) = (rig.client.digest(), gzip(networks(50_000, "new")));
    let cut = &gzipped[..gzipped.len() / 2];
    for (input, cause) in [
        (cut, "cut short"),
        (b"", "empty"),
        (b"network,edition\n", "found no rows"),
        (b"192.0.2.0/24\n198.51.100.0/2", "cut short"),
        (b"192.0.2.1\n192.0.2.256\n", "standard input:2: "),
        (b"<html>", "HTML"),
    ] {
        rig.pipe("import t --force", input).fails_with(cause);
    }
    rig.pipe("import t", "0,9,??\n").fails_with("empty");
    rig.pipe("import t - nowhere", networks(9, "new"))
        .fails_with("cannot open nowhere");
    assert_eq!(rig.client.digest(), before);
    rig.pipe("import t --allow-truncated", cut)
        .says("cut short");
    assert!(rig.client.int("IPRANGE.CARD t") > 10_000);
}

#[test]
fn every_subcommand_reads_every_compression() {
    let mut rig = Rig::start();
    rig.import("", "192.0.2.0/24,US\n").ok();
    for name in ["list.bz2", "list.xz", "list.zst"] {
        let list = std::fs::read(path(name)).unwrap();
        rig.pipe(&format!("add {name}"), &list).ok();
        assert_eq!(rig.client.int(&format!("BF.CARD {name}")), 2);
        let found = rig.pipe(&format!("check {name}"), &list);
        assert_eq!(found.ok(), "192.0.2.0/24\n198.51.100.7\n");
        rig.pipe("lookup t", &list)
            .fails_with("the first is '192.0.2.0/24'");
        let cut = &list[..list.len() - 1];
        rig.pipe("add cut", cut).fails_with("cut short");
    }
    rig.pipe("add packed", b"\x04\x22\x4d\x18 LZ4")
        .fails_with("compressed with LZ4");
}

#[test]
fn adding_an_archive_reads_its_licence_too_but_no_hidden_file() {
    let rig = Rig::start();
    rig.file("licence-plates.txt", "AB123\n");
    rig.file("._licence-plates.txt", "x\n");
    let mut tar = Command::new("tar");
    tar.args([
        "cf",
        "plates.tar",
        "licence-plates.txt",
        "._licence-plates.txt",
    ]);
    assert!(
        tar.current_dir(rig.server.dir())
            .status()
            .unwrap()
            .success()
    );
    rig.run("add plates plates.tar").says("Added 1 item");
    assert_eq!(rig.pipe("check plates", "AB123\n").ok(), "AB123\n");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Linux")]
fn an_import_that_cannot_fit_in_memory_says_so() {
    let in_150_mb = |input: String| {
        let mut shell = Command::new("sh");
        shell.args(["-c", "ulimit -v 150000; exec \"$0\" import t --dry-run"]);
        shell.arg(built("bloomrange")).stdin(Stdio::piped());
        Outcome::of(shell.stdout(Stdio::piped()).stderr(Stdio::piped()), input)
    };
    in_150_mb(networks(50_000, "new")).says("50,000 ranges");
    for large in [
        networks(2_000_000, "new"),
        "1,2\n".repeat(6_000_000),
        format!("[{}\"::1\"]", "\"192.0.2.1\",".repeat(12_000_000)),
        format!("{{\"a\":[{}\"::1\"]}}", "\"::2\",".repeat(5_000_000)),
    ] {
        in_150_mb(large).fails_with("not enough memory");
    }
}
