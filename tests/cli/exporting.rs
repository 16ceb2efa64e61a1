//! `export`'s formats and filters, and the programs that read its CIDRs.

use std::process::Command;

use crate::rig::Rig;

/// Bans that nest, overlap, touch and have expired, in both families.
fn with_bans() -> Rig {
    let mut rig = Rig::start();
    for ban in [
        "10.0.0.0/24 FIELDS why scan by ann",
        "10.0.0.7 EX 600 FIELDS why spam by bob",
        "10.0.0.200-10.0.1.130 FIELDS why spam by ann",
        "10.0.1.131-10.0.1.255 FIELDS why flood",
        "192.0.2.1-192.0.2.4 FIELDS why scan by bob",
        "198.51.100.1 PX 1 FIELDS why scan",
        "2001:db8::/32 FIELDS why scan",
        "2001:db8:1::/48 FIELDS why spam",
    ] {
        rig.client.run(&format!("IPRANGE.SET t {ban}"));
    }
    rig
}

fn cidrs(rig: &Rig, options: &str) -> String {
    let outcome = rig.run(&format!("export t --format cidr {options}"));
    outcome.ok().lines().collect::<Vec<_>>().join(" ")
}

#[test]
fn cidrs_are_the_fewest_that_cover_the_chosen_ranges() {
    let rig = with_bans();
    for (options, expected) in [
        (
            "",
            "10.0.0.0/23 192.0.2.1/32 192.0.2.2/31 192.0.2.4/32 2001:db8::/32",
        ),
        ("-6", "2001:db8::/32"),
        ("-4 --where why=scan --where by=ann", "10.0.0.0/24"),
        (
            "-4 --where why=spam --where why=flood --where by=",
            "10.0.1.131/32 10.0.1.132/30 10.0.1.136/29 10.0.1.144/28 10.0.1.160/27 10.0.1.192/26",
        ),
        ("--within 10.0.0.0/25", "10.0.0.7/32"),
        ("--within 2001:db8::/33", "2001:db8:1::/48"),
        ("--where why=other", ""),
    ] {
        assert_eq!(cidrs(&rig, options), expected, "{options}");
    }
    rig.run("export t --where wyh=scan")
        .fails_with("the fields are by, why");
}

#[test]
fn csv_has_a_column_for_each_field_and_no_formula() {
    let mut rig = Rig::start();
    let set = "IPRANGE.SET t 192.0.2.0/24 PXAT 99999999999999 FIELDS";
    rig.client
        .get_with::<()>(set, &["note", "=cmd|' /C calc'!A0", "latitude", "-33.9"]);
    rig.client
        .get_with::<()>("IPRANGE.SET t ::1 FIELDS", &["note", "a, \"b\""]);
    assert_eq!(
        rig.run("export t --format csv").ok(),
        "range,expires-at,latitude,note\n\
         192.0.2.0-192.0.2.255,99999999999999,-33.9,\"'=cmd|' /C calc'!A0\"\n\
         ::1-::1,,,\"a, \"\"b\"\"\"\n"
    );
}

/// Runs a program in the server's folder, in a network namespace of its own.
fn assert_accepts(rig: &Rig, script: &str) {
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--net", "sh", "-ec", script]);
    let output = command.current_dir(rig.server.dir()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(
        !String::from_utf8_lossy(&output.stderr).contains("warn"),
        "{output:?}"
    );
}

#[test]
#[ignore = "needs nginx, and the right to make a network namespace"]
fn nginx_takes_an_export_of_nested_bans() {
    let rig = with_bans();
    let each = |rule: fn(&str) -> String| cidrs(&rig, "").split(' ').map(rule).collect::<String>();
    let (deny, geo) = (
        each(|cidr| format!("deny {cidr};\n")),
        each(|cidr| format!("{cidr} 1;\n")),
    );
    let paths =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|it| format!("{it}_temp_path .;"));
    let http = format!(
        "access_log off; {} {deny} geo $banned {{ {geo} }}",
        paths.concat()
    );
    rig.file(
        "nginx.conf",
        format!("user root; pid nginx.pid; events {{}} http {{ {http} }}"),
    );
    assert_accepts(&rig, "nginx -t -e stderr -p . -c nginx.conf");
}

#[test]
#[ignore = "needs nft, and the right to make a network namespace"]
fn nftables_takes_an_export_of_nested_bans() {
    let rig = with_bans();
    let set = |version| {
        let elements = cidrs(&rig, &format!("-{version}")).replace(' ', ", ");
        format!(
            "set v{version} {{ type ipv{version}_addr; flags interval; elements = {{ {elements} }}; }}\n"
        )
    };
    rig.file(
        "bans.nft",
        format!("table inet bans {{\n{}{}}}\n", set(4), set(6)),
    );
    assert_accepts(&rig, "nft -c -f bans.nft");
}

#[test]
fn where_matches_any_of_the_joined_values_and_notes_a_value_that_none_has() {
    let mut rig = Rig::start();
    let list = r#"{"prefixes": [{"ip_prefix": "3.5.140.0/22", "service": "AMAZON"},
        {"ip_prefix": "3.5.140.0/22", "service": "S3"},
        {"ip_prefix": "52.216.0.0/15", "service": "AMAZON"},
        {"ip_prefix": "192.0.2.0/24", "service": "S3, Inc"}]}"#;
    rig.import("", list).ok();
    for (value, expected) in [
        ("S3", "3.5.140.0/22"),
        ("AMAZON", "3.5.140.0/22 52.216.0.0/15"),
        ("AMAZON,S3", "3.5.140.0/22"),
        ("S", ""),
    ] {
        assert_eq!(cidrs(&rig, &format!("--where service={value}")), expected);
    }
    let outcome = rig.run("export t --where service=s3 --where service=S3");
    outcome.says("no range matches 'service=s3'");
    assert_eq!(outcome.stderr.lines().count(), 1);
}

#[test]
fn a_csv_export_imports_back() {
    let mut rig = Rig::start();
    rig.import("", "ip,a,b,c,d\n192.0.2.1,+351 22,'=x,'t Zand,-3\n")
        .ok();
    rig.pipe("import back", rig.run("export t --format csv").ok())
        .ok();
    let expected = ["192.0.2.1-192.0.2.1 a=+351 22 b='=x c='t Zand d=-3"];
    assert_eq!(rig.table("t"), expected);
    assert_eq!(rig.table("back"), expected);
}
