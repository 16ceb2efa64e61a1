//! The options of an import.

use crate::inputs::networks;
use crate::rig::Rig;

#[test]
fn columns_and_format_name_what_has_no_header() {
    let mut rig = Rig::default();
    rig.import(
        "--columns -,start,end,-,Office",
        "a,b,c,d,e\n7,1.0.0.0,1.0.0.9,x,Oslo,more\n",
    )
    .ok();
    assert_eq!(rig.table(), ["1.0.0.0-1.0.0.9 office=Oslo"]);
    rig.import("--format ip2region-2023", "1.0.0.0|1.0.0.9|日本|0|0|0|0\n")
        .ok();
    assert_eq!(rig.table(), ["1.0.0.0-1.0.0.9 country=日本"]);
    rig.import("--format ip2region", "1.0.0.0|1.0.0.9|中国|0|0|0|电信\n")
        .ok();
    assert_eq!(rig.table(), ["1.0.0.0-1.0.0.9 country=中国 isp=电信"]);
    rig.import("--columns a,b", "1,2\n")
        .fails_with("--columns must name");
}

#[test]
fn fields_keeps_the_named_ones_in_the_order_given() {
    let mut rig = Rig::default();
    rig.import("--fields ID,edition", networks(1, "new")).ok();
    assert_eq!(rig.table(), ["1.0.0.0-1.0.0.255 id=0 edition=new"]);
    rig.import("--fields idd", networks(1, "new"))
        .fails_with("it has: edition, id");
}

#[test]
fn a_list_with_private_ranges_says_so_and_exclude_cuts_them_out() {
    let mut rig = Rig::default();
    let list = "8.0.0.0/6\n10.1.0.0/16\n::/0\n";
    rig.import("", list).says("--exclude 10.0.0.0/8");
    let outcome = rig.import(
        "--exclude 10.0.0.0/8 --exclude ::/1,8000::/1,11.0.0.0",
        list,
    );
    assert_eq!(outcome.says("2 rows inside --exclude").notes, [""; 0]);
    assert_eq!(
        rig.table(),
        ["8.0.0.0-9.255.255.255", "11.0.0.1-11.255.255.255"]
    );
}

#[test]
fn rows_cut_to_the_same_range_keep_the_answer_of_the_narrowest() {
    let mut rig = Rig::default();
    rig.import(
        "--exclude 20-99",
        "start,end,n\n10,19,a\n10,30,b\n10,40,c\n",
    )
    .ok();
    assert_eq!(rig.table(), ["0.0.0.10-0.0.0.19 n=a"]);
}

#[test]
fn extra_fields_end_every_record_and_replace_a_rows_own() {
    let mut rig = Rig::default();
    rig.import("--set edition=mine --set source=feed", networks(1, "new"))
        .ok();
    assert_eq!(
        rig.table(),
        ["1.0.0.0-1.0.0.255 id=0 edition=mine source=feed"]
    );
    rig.import(
        "--set source=feed",
        r#"{"a": ["1.0.0.1"], "b": ["1.0.0.1"]}"#,
    )
    .ok();
    assert_eq!(rig.table(), ["1.0.0.1-1.0.0.1 list=a,b source=feed"]);
    rig.import("--set range=x", "1.0.0.1\n")
        .fails_with("--set: the field name 'range' is reserved");
}
