//! Filters as Redis keys.

use bloomrange_testkit::Server;

use crate::support::*;

const KINDS: [&str; 3] = ["", "CLASSIC", "WINDOW 1000000"];

#[test]
fn a_filter_can_be_copied_renamed_dumped_and_reloaded() {
    let server = Server::start();
    let mut client = server.client();
    for kind in KINDS {
        client.run("FLUSHALL");
        client.run(&format!("BF.RESERVE first 0.001 50 {kind}"));
        let empty = value_digest(&mut client, "first");
        add(&mut client, "first", 0..20_000);
        let digest = value_digest(&mut client, "first");
        assert_ne!(digest, empty);

        client.run("COPY first copied");
        let payload: Vec<u8> = client.get("DUMP first");
        client.get_with::<()>("RESTORE restored 0", payload);
        client.run("RENAME first renamed");
        client.run("DEBUG RELOAD");
        for key in ["copied", "restored", "renamed"] {
            assert_eq!(value_digest(&mut client, key), digest, "{key} {kind}");
            assert_holds(&mut client, key, 0..20_000);
        }
        add(&mut client, "copied", 20_000..21_000);
        assert_eq!(value_digest(&mut client, "renamed"), digest);
    }
}

#[test]
fn items_and_keys_are_any_bytes() {
    let server = Server::start();
    let mut client = server.client();
    let (key, items): (&[u8], [&[u8]; 3]) = (b"\xff\0\r\n", [b"\xfe\0a", b"\xff\0a", b"\xfe\0b"]);
    assert!(client.get_with::<bool>("BF.ADD", (key, items[0])));
    assert_eq!(
        client.get_with::<Vec<bool>>("BF.MEXISTS", (key, &items)),
        [true, false, false]
    );
}

#[test]
fn memory_usage_is_what_the_server_sees() {
    let server = Server::start();
    let mut client = server.client();
    let before = client.info_number("used_memory");
    client.run("BF.RESERVE filter 0.001 10000000");
    let taken = (client.info_number("used_memory") - before) as f64;
    let reported = client.int("MEMORY USAGE filter") as f64;
    // The allocator rounds a size up by as much as a quarter.
    assert!(
        reported > 19e6 && (0.99..1.26).contains(&(taken / reported)),
        "{taken} for {reported}"
    );
    assert!(reported - field::<f64>(&mut client, "filter", "Size") < 100.0);
}

#[test]
fn four_billion_items_are_reserved_without_touching_their_memory() {
    let server = bloomrange_testkit::Config::with_module_args("bf-max-bytes 16gb").start();
    let mut client = server.client();
    if let Err(error) = client.try_with::<()>("BF.RESERVE huge 0.001", 4_000_000_000_u64) {
        // A small machine cannot even promise the memory.
        return assert!(error.to_string().contains("could not allocate"), "{error}");
    }
    assert!(field::<u64>(&mut client, "huge", "Size") > 14 << 29);
    let status = std::fs::read_to_string(format!("/proc/{}/statm", server.pid())).unwrap();
    let resident_pages: u64 = status.split(' ').nth(1).unwrap().parse().unwrap();
    assert!(resident_pages < 100_000, "{resident_pages} pages");
    // Thirteen in fourteen of their bits lie beyond 2^32.
    add(&mut client, "huge", 0..40);
    assert_holds(&mut client, "huge", 0..40);
    assert!(!found(&mut client, "huge", &items(40..1_000)).contains(&true));
}
