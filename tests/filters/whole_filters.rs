//! `BF.MERGE`, `BF.CLEAR` and `BF.INFO FULL`.

use bloomrange_testkit::Server;

use crate::support::*;

#[test]
fn merge_creates_or_extends_its_destination() {
    let server = Server::start();
    let mut client = server.client();
    for (key, numbers) in [
        ("a", 0..3_000),
        ("b", 2_000..6_000),
        ("c", 6_000..8_000),
        ("d", 8_000..12_000),
    ] {
        client.run(&format!("BF.RESERVE {key} 0.001 10000"));
        add(&mut client, key, numbers);
    }
    client.run("BF.MERGE all a b a");
    client.run("EXPIRE all 1000");
    client.run("BF.MERGE all all c");
    assert_holds(&mut client, "all", 0..8_000);
    assert!(client.int("BF.CARD all").abs_diff(8_000) < 100 && client.int("TTL all") > 0);

    let before = client.digest();
    assert!(
        client
            .error("BF.MERGE all d")
            .contains("break its error rate")
    );
    assert!(
        client
            .error("BF.MERGE new all d")
            .contains("break its error rate")
    );
    assert_eq!(client.digest(), before);
}

#[test]
fn clear_gives_the_filter_as_it_was_reserved_and_keeps_the_ttl() {
    let server = Server::start();
    let mut client = server.client();
    for kind in ["EXPANSION 3", "CLASSIC", "WINDOW 600 SLICES 3"] {
        client.run("FLUSHALL");
        client.run(&format!("BF.RESERVE filter 0.001 50 {kind}"));
        let fresh = value_digest(&mut client, "filter");
        add(&mut client, "filter", 0..1_000);
        client.run("EXPIRE filter 1000");
        client.run("BF.CLEAR filter");
        assert_eq!(client.int("PERSIST filter"), 1);
        assert_eq!(value_digest(&mut client, "filter"), fresh);
    }
}

#[test]
fn full_info_foretells_the_next_growth_and_tracks_the_rate() {
    let server = Server::start();
    let mut client = server.client();
    client.run("BF.RESERVE filter 0.01 20000");
    assert_eq!(
        field::<f64>(&mut client, "filter", "Estimated error rate"),
        0.0
    );
    add(&mut client, "filter", 0..20_000);
    assert!((0.005..0.0067).contains(&field::<f64>(&mut client, "filter", "Estimated error rate")));
    let [size, growth] =
        ["Size", "Next growth size"].map(|name| field::<u64>(&mut client, "filter", name));
    add(&mut client, "filter", 20_000..21_000);
    assert_eq!(field::<u64>(&mut client, "filter", "Size"), size + growth);

    client.run("BF.RESERVE fixed 0.01 10 NONSCALING");
    for name in ["Next growth size", "Window", "Slices"] {
        assert_eq!(field::<Option<u64>>(&mut client, "fixed", name), None);
    }
}
