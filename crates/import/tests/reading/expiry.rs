//! Rows that expire.

use crate::rig::{Rig, assert_reads, assert_refused};

const EXPIRING: &str = "192.0.2.1-192.0.2.1 expires-at=4102444800000";

#[test]
fn a_column_or_a_key_gives_the_expiry() {
    for input in [
        "ip,expires-at\n192.0.2.1,4102444800000\n",
        "Expires At;IP\n2100-01-01T00:00:00Z;192.0.2.1\n",
        "ip,expires_at\n3221225985,4102444800\n",
        r#"{"ip": "192.0.2.1", "expiresAt": 4102444800}"#,
        r#"[{"expires-at": 4102444800, "bans": [{"ip": "192.0.2.1"}]}]"#,
    ] {
        assert_reads("1 IPv4", input, &[EXPIRING]);
    }
    assert_reads(
        "read as UTC",
        "ip,expires-at\n192.0.2.1,2100-01-01 00:00:00\n",
        &[EXPIRING],
    );
    assert_refused(&[(
        b"ip,expires-at\n192.0.2.1,3600\n",
        ":2: '3600' is no time of expiry",
    )]);
}

#[test]
fn past_rows_are_left_out_and_the_default_serves_those_with_no_expiry() {
    let mut rig = Rig::default();
    let input = "ip,expires-at\n192.0.2.1,4102444800\n192.0.2.2,\n192.0.2.3,2001-01-01T00:00Z\n";
    rig.import("", input).says("1 row past the time of expiry");
    assert_eq!(rig.table(), [EXPIRING, "192.0.2.2-192.0.2.2"]);
    rig.import("--expires-at 5000000000000", input).ok();
    assert_eq!(
        rig.table(),
        [EXPIRING, "192.0.2.2-192.0.2.2 expires-at=5000000000000"]
    );
}
