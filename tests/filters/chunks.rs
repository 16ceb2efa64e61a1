//! `BF.SCANDUMP` and `BF.LOADCHUNK`.

use bloomrange_testkit::{Config, Server};

use crate::support::*;

#[test]
fn an_unfinished_load_answers_nothing_refuses_strays_and_survives_restarts() {
    for (layout, kind) in [("BLOCKED 1", "br-filter"), ("CLASSIC", "MBbloom--")] {
        let config = Config::default()
            .line("appendonly yes")
            .line("appendfsync always");
        let mut server = config.line("aof-use-rdb-preamble no").start();
        let mut client = server.client();
        client.run(&format!(
            "BF.RESERVE source 0.001 1000 EXPANSION 5000 {layout}"
        ));
        add(&mut client, "source", 0..3_000);
        let chunks = client.dump_chunks("BF", "source");
        let (last, first) = chunks.split_last().unwrap();

        client.load_chunks("BF", "copy", &first[..1]);
        client.run("EXPIRE copy 1000");
        assert!(
            client
                .error_with("BF.LOADCHUNK copy", last)
                .contains("out of order")
        );
        assert!(
            client
                .error_with("BF.LOADCHUNK copy", &first[0])
                .contains("unfinished load")
        );
        client.load_chunks("BF", "copy", &first[1..]);
        client.run("DEBUG RELOAD");
        client.rewrite_aof();
        server.restart();

        let mut client = server.client();
        for line in [
            "BF.EXISTS copy a",
            "BF.ADD copy a",
            "BF.CARD copy",
            "BF.RESERVE copy 0.1 1",
            "BF.SCANDUMP copy 0",
        ] {
            assert!(client.error(line).contains("not whole"), "{line}");
        }
        client.error_with("BF.LOADCHUNK copy", (&last.0, &last.1[1..]));
        client.get_with::<()>("BF.LOADCHUNK copy", last);
        assert_eq!(client.get::<String>("TYPE copy"), kind);
        assert!(client.int("TTL copy") > 0);
        assert!(
            client
                .error_with("BF.LOADCHUNK copy", last)
                .contains("whole filter")
        );
        client.run("PERSIST copy");
        assert_eq!(
            value_digest(&mut client, "copy"),
            value_digest(&mut client, "source")
        );
    }
}

#[test]
fn a_dump_notices_when_another_filter_takes_the_key() {
    let server = Server::start();
    let mut client = server.client();
    for change in ["RENAME other filter", "BF.CLEAR filter", "DEBUG RELOAD"] {
        for layout in ["BLOCKED 1", "CLASSIC"] {
            client.run("FLUSHALL");
            for key in ["filter", "other"] {
                client.run(&format!("BF.RESERVE {key} 0.01 100 {layout}"));
            }
            let (cursor, _): (u64, Vec<u8>) = client.get("BF.SCANDUMP filter 0");
            assert!(
                cursor < 1 << 53,
                "JavaScript clients hold cursors in doubles"
            );
            client.run(change);
            assert!(
                client
                    .error(&format!("BF.SCANDUMP filter {cursor}"))
                    .contains("start again")
            );
        }
    }
}

#[test]
fn a_header_past_the_size_limit_is_refused_before_any_data() {
    let (source, small) = (
        Server::start(),
        Config::with_module_args("bf-max-bytes 1mb").start(),
    );
    for layout in ["BLOCKED 1", "CLASSIC"] {
        source.client().run("DEL large");
        source
            .client()
            .run(&format!("BF.RESERVE large 0.01 1000000 {layout}"));
        let header: (String, Vec<u8>) = source.client().get("BF.SCANDUMP large 0");
        assert!(
            small
                .client()
                .error_with("BF.LOADCHUNK large", header)
                .contains("bf-max-bytes")
        );
        assert_eq!(small.client().int("DBSIZE"), 0);
    }
}
