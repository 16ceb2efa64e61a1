//! `CF.SCANDUMP` and `CF.LOADCHUNK`.

use bloomrange_testkit::Server;

use super::support::*;

#[test]
fn a_load_answers_nothing_until_its_last_chunk_even_across_a_restart() {
    for option in ["", "CLASSIC"] {
        let mut server = Server::start();
        let client = &mut server.client();
        client.run(&format!("CF.RESERVE source 20000000 {option}"));
        add(client, "source", 0..1000);
        let chunks = client.dump_chunks("CF", "source");
        let (last, earlier) = chunks.split_last().unwrap();
        client.load_chunks("CF", "copy", earlier);
        client.run("EXPIRE copy 1000");
        server.save_and_restart();

        let client = &mut server.client();
        for command in [
            "EXISTS copy a",
            "ADD copy a",
            "DEL copy a",
            "RESERVE copy 10",
        ] {
            assert!(client.error(&format!("CF.{command}")).contains("not whole"));
        }
        assert!(
            client
                .error_with("CF.LOADCHUNK copy", &chunks[0])
                .contains("unfinished")
        );
        client.get_with::<()>("CF.LOADCHUNK copy", last);
        assert_holds(client, "copy", 0..1000);
        assert!(client.int("TTL copy") > 0);
        client.error_with("CF.LOADCHUNK copy", last);
        assert_eq!(
            client.error_with("CF.LOADCHUNK copy", &chunks[0]),
            "ERR item exists"
        );
    }
}

#[test]
fn a_dump_that_a_write_may_have_spoilt_is_an_error() {
    let server = Server::start();
    let client = &mut server.client();
    for (key, options) in [("ours", "20000000"), ("theirs", "64 CLASSIC")] {
        client.run(&format!("CF.RESERVE {key} {options}"));
        let (cursor, _): (u64, Vec<u8>) = client.get(&format!("CF.SCANDUMP {key} 0"));
        add(client, key, 0..100);
        let error = client.error(&format!("CF.SCANDUMP {key} {cursor}"));
        assert!(error.contains("changed during the dump"), "{error}");
    }
}
