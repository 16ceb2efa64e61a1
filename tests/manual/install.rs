//! `make install`'s script.

use std::fs;
use std::path::Path;
use std::process::Command;

use bloomrange_testkit::{Config, built, module_path};

fn install(prefix: &Path, destdir: &Path) {
    let status = Command::new("scripts/install.sh")
        .args([
            &module_path(),
            &built("bloomrange"),
            Path::new("module.conf"),
        ])
        .envs([("PREFIX", prefix), ("DESTDIR", destdir)])
        .status();
    assert!(status.unwrap().success());
}

#[test]
fn an_installed_module_conf_loads_and_serves_the_installed_command() {
    let root = tempfile::tempdir().unwrap();
    let prefix = root.path().join("with space & more");
    install(&prefix, Path::new(""));
    let conf = prefix.join("etc/bloomrange/module.conf");
    let server = Config::bare()
        .line(&format!("include \"{}\"", conf.display()))
        .start();
    let import = Command::new(prefix.join("bin/bloomrange"))
        .args(["import", "-u", &server.url(), "geo", "examples/cities.csv"])
        .output();
    assert!(import.unwrap().status.success());
    assert_eq!(
        server
            .client()
            .get::<Vec<String>>("IPRANGE.GET geo 2001:db8::1 FIELDS city"),
        ["Osaka"]
    );
    assert_eq!(server.client().int("BF.EXISTS filter item"), 0);
}

#[test]
fn destdir_stays_out_of_the_conf_and_a_second_install_keeps_the_settings() {
    let root = tempfile::tempdir().unwrap();
    let conf = root.path().join("opt/br/etc/bloomrange/module.conf");
    install(Path::new("/opt/br"), root.path());
    let text = fs::read_to_string(&conf).unwrap();
    assert!(
        text.contains("\nloadmodule \"/opt/br/lib/bloomrange/libbloomrange.so\" bf-"),
        "{text}"
    );
    fs::write(&conf, "# mine").unwrap();
    install(Path::new("/opt/br"), root.path());
    assert_eq!(fs::read_to_string(&conf).unwrap(), "# mine");
}

#[test]
fn a_toolchain_that_links_statically_is_stopped_with_the_way_out() {
    let setup = |flags| {
        let mut setup = Command::new("scripts/setup.sh");
        setup
            .arg("compiler")
            .env("RUSTFLAGS", flags)
            .output()
            .unwrap()
    };
    let refused = setup("-C target-feature=+crt-static");
    assert!(!refused.status.success());
    assert!(String::from_utf8_lossy(&refused.stderr).contains("-crt-static"));
    assert!(setup("-C target-feature=-crt-static").status.success());
}
