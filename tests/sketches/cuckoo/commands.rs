//! Our layout, the choice of layout, and the settings.

use bloomrange_testkit::{Config, Server};

use super::support::*;

#[test]
fn a_default_filter_holds_one_percent_as_it_grows_and_shrinks_again() {
    let server = Server::start();
    let client = &mut server.client();
    client.run("CF.ADD seen first");
    let size = |client: &mut _| info::<u64>(client, "seen", "Size");
    let at_first = size(client);
    assert!(client.info_number("bloomrange_cuckoo_filter_bytes") < 300);
    add(client, "seen", 0..30_000);
    assert_holds(client, "seen", 0..30_000);
    assert!(found(client, "seen", 30_000..130_000) < 1000);
    assert_eq!(info::<f64>(client, "seen", "Error rate"), 0.01);
    assert!((0.006..0.01).contains(&info::<f64>(client, "seen", "Estimated error rate")));
    delete(client, "seen", 0..30_000);
    assert_eq!(size(client), at_first);
    assert_eq!(
        client.info_number("bloomrange_cuckoo_filter_bytes"),
        at_first
    );
    assert_eq!(client.int("CF.COUNT seen first"), 1);
}

#[test]
fn an_option_that_one_layout_has_chooses_it_and_else_the_setting_does() {
    for (config, unsaid) in [(Config::default(), "nested"), (classic(), "classic")] {
        let server = config.start();
        let client = &mut server.client();
        for (command, layout) in [
            ("CF.ADD key a", unsaid),
            ("CF.RESERVE key 100 EXPANSION 4", unsaid),
            ("CF.RESERVE key 100 error 0.001", "nested"),
            ("CF.INSERT key ERROR 0.001 ITEMS a", "nested"),
            ("CF.RESERVE key 100 BUCKETSIZE 2", "classic"),
            ("CF.RESERVE key 100 MAXITERATIONS 20", "classic"),
            ("CF.RESERVE key 100 CLASSIC EXPANSION 2", "classic"),
            ("CF.INSERTNX key classic CAPACITY 10 ITEMS a", "classic"),
        ] {
            client.run(command);
            assert_eq!(info::<String>(client, "key", "Layout"), layout, "{command}");
            let is_ours = client.get::<String>("TYPE key") == "br-cuckoo";
            assert_eq!(is_ours, layout == "nested");
            client.run("DEL key");
        }
    }
}

#[test]
fn bad_options_are_refused_and_make_nothing() {
    let server = Server::start();
    let client = &mut server.client();
    for (command, error) in [
        ("CF.RESERVE key 100 ERROR 0", "ERROR takes a rate"),
        ("CF.RESERVE key 100 ERROR 1", "ERROR takes a rate"),
        ("CF.RESERVE key 100 ERROR 1e-13", "ERROR takes a rate"),
        ("CF.INSERT key ERROR x ITEMS a", "ERROR takes a rate"),
        ("CF.RESERVE key 100 EROR 0.1", "unknown option 'EROR'"),
        ("CF.RESERVE key 100 x EXPANSION", "unknown option 'x'"),
        ("CF.RESERVE key 100 ERROR", "wrong number"),
        (
            "CF.RESERVE key 100 ERROR 0.1 BUCKETSIZE 4",
            "cannot go with",
        ),
        ("CF.INSERT key ERROR 0.1 CLASSIC ITEMS a", "cannot go with"),
        ("CF.RESERVE key 100 NESTED VERSION 2", "newer bloomrange"),
        ("CF.RESERVE key -1", "in the range"),
        ("CF.RESERVE key 0 NESTED", "in the range"),
        ("CF.RESERVE key 3 ERROR 0.1", "[4, 8589934592]"),
        ("CF.RESERVE key 1073741825 CLASSIC", "1073741824]"),
        ("CF.RESERVE key 8589934593", "8589934592]"),
        ("CF.INSERT key CAP 100 ITEMS a", "Unknown argument"),
        ("CF.INFO key EVERYTHING", "wrong number"),
    ] {
        assert!(client.error(command).contains(error), "{command}");
    }
    assert_eq!(client.int("DBSIZE"), 0);
    client.run("CF.RESERVE expansion 1000");
    assert_eq!(info::<u64>(client, "expansion", "Expansion rate"), 2);
}

#[test]
fn a_key_of_another_type_is_never_taken_for_an_empty_filter() {
    let server = Server::start();
    let client = &mut server.client();
    client.run("BF.ADD key a");
    for command in [
        "EXISTS key a",
        "MEXISTS key a",
        "COUNT key a",
        "DEL key a",
        "COMPACT key",
    ] {
        assert!(
            client
                .error(&format!("CF.{command}"))
                .starts_with("WRONGTYPE")
        );
    }
}

#[test]
fn a_filter_that_may_not_grow_takes_its_capacity_and_then_only_a_few_copies() {
    let server = Server::start();
    let client = &mut server.client();
    client.run("CF.RESERVE fixed 1000 ERROR 1e-9 EXPANSION 0");
    add(client, "fixed", 0..1000);
    assert_eq!(client.error("CF.ADD fixed more"), "Filter is full");
    let replies: Vec<i64> = client.get("CF.INSERT fixed ITEMS more item:1");
    assert_eq!(replies, [-1, 1]);
    delete(client, "fixed", 0..1);
    assert_eq!(client.int("CF.ADDNX fixed more"), 1);
    assert_holds(client, "fixed", 1..1000);
}

#[test]
fn the_settings_give_the_defaults() {
    let args = "bf-error-rate 1e-20 cf-initial-size 60 cf-bucket-size 3 cf-max-iterations 7 \
                cf-expansion-factor 3 CF_MAX_EXPANSIONS 2";
    let server = Config::with_module_args(args).start();
    let client = &mut server.client();
    client.run("CF.INSERT theirs CLASSIC ITEMS a");
    assert_eq!(
        client.get::<String>("CF.DEBUG theirs"),
        "bktsize:3 buckets:32 items:1 deletes:0 filters:1 max_iterations:7 expansion:4"
    );
    add(client, "ours", 0..1000);
    assert_eq!(info::<u64>(client, "ours", "Capacity"), 60 + 240 + 960);
    assert_eq!(info::<f64>(client, "ours", "Error rate"), 1e-12);

    let error = client.error_with("CF.INSERT theirs ITEMS", items(0..1000));
    assert!(error.contains("expansions reached"), "{error}");
    assert_eq!(info::<u64>(client, "theirs", "Number of filters"), 2);
    for bad in [
        "cf-bucket-size 0",
        "cf-initial-size 3",
        "cf-initial-size 8 cf-bucket-size 5",
    ] {
        assert!(Config::with_module_args(bad).try_start().is_err(), "{bad}");
    }
}
