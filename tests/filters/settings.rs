//! Settings, as `loadmodule` arguments and through `CONFIG`.

use bloomrange_testkit::{Client, Config, Server};

use crate::support::*;

/// `None` on Redis 6.2, which has no `CONFIG` for modules.
fn config_name(name: &str) -> Option<String> {
    match Server::version() {
        (..=6, _) => None,
        (8.., _) if !Server::is_valkey() => Some(name.to_owned()),
        _ => Some(format!("bloomrange.{name}")),
    }
}

fn implicit_filter(client: &mut Client) -> (f64, u64, Option<u64>, String) {
    client.run("DEL filter");
    client.run("BF.ADD filter a");
    (
        field(client, "filter", "Error rate"),
        field(client, "filter", "Capacity"),
        field(client, "filter", "Expansion rate"),
        field(client, "filter", "Layout"),
    )
}

#[test]
fn arguments_set_the_defaults_under_our_names_and_redisblooms() {
    for (arguments, rate, capacity, expansion, layout) in [
        ("", 0.01, 100, Some(2), "blocked"),
        (
            "bf-error-rate 0.002 BF-INITIAL-SIZE 7 bf-expansion-factor 5 bf-layout Classic",
            0.002,
            7,
            Some(5),
            "classic",
        ),
        (
            "ERROR_RATE 0.9 initial_size 400 bf-expansion-factor 0",
            0.25,
            400,
            None,
            "blocked",
        ),
    ] {
        let server = Config::with_module_args(arguments).start();
        assert_eq!(
            implicit_filter(&mut server.client()),
            (rate, capacity, expansion, layout.into())
        );
        server.client().run("BF.INSERT window WINDOW 60 ITEMS a");
        assert_eq!(
            field::<String>(&mut server.client(), "window", "Layout"),
            "blocked"
        );
    }
}

#[test]
fn a_bad_argument_fails_the_load_and_the_log_says_why() {
    for (arguments, reason) in [
        ("bf-layout round", "'bf-layout' takes blocked or classic"),
        ("bf-error-rate", "'bf-error-rate' takes a number"),
        ("bf-max-bytes 99999999999gb", "'bf-max-bytes' takes a size"),
        ("%s%n 1", "there is no setting '%s%n'"),
    ] {
        let log = Config::with_module_args(arguments)
            .try_start()
            .err()
            .unwrap();
        assert!(log.contains(reason), "{log}");
    }
}

#[test]
#[ignore = "needs Redis 7.0 or later"]
fn from_redis_7_config_changes_settings_and_a_rewrite_keeps_them() {
    let name = |name| config_name(name).unwrap();
    let config = Config::with_module_args("bf-initial-size 7 bf-error-rate 0.1");
    let mut server = config
        .line(&format!("{} 4", name("bf-expansion-factor")))
        .start();
    let mut client = server.client();
    client.run(&format!("CONFIG SET {} 0.001", name("bf-error-rate")));
    client.run(&format!("CONFIG SET {} classic", name("bf-layout")));
    client.run(&format!("CONFIG SET {} 2MB", name("bf-max-bytes")));
    assert!(
        client
            .error(&format!("CONFIG SET {} 0", name("bf-initial-size")))
            .contains("from 1 to")
    );
    assert!(
        client
            .error(&format!("CONFIG SET {} no", name("bf-commands")))
            .contains("immutable")
    );
    client.run("CONFIG REWRITE");
    server.restart();

    let mut client = server.client();
    assert_eq!(
        implicit_filter(&mut client),
        (0.001, 7, Some(4), "classic".into())
    );
    assert_eq!(
        client
            .get::<(String, u64)>(&format!("CONFIG GET {}", name("bf-max-bytes")))
            .1,
        2 << 20
    );
}

#[test]
fn bf_commands_no_leaves_only_the_ip_tables() {
    let in_file =
        config_name("bf-commands").map(|name| Config::default().line(&format!("{name} no")));
    for config in in_file
        .into_iter()
        .chain([Config::with_module_args("bf-commands no")])
    {
        let server = config.start();
        assert!(
            server
                .client()
                .error("BF.ADD filter a")
                .contains("unknown command")
        );
        assert_eq!(server.client().int("IPRANGE.SET table 10.0.0.0/8"), 1);
    }
}
