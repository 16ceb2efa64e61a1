use bloomrange_testkit::conformance::Family;
use bloomrange_testkit::{Client, conformance};

use crate::support::{Words, plain};

pub const FAMILY: Family = Family {
    prefix: "CMS",
    category: "cms",
    other_settings: "",
    writes,
    idle_writes: &[
        "CMS.INITBYDIM @day 20 3",
        "CMS.INITBYDIM @missing 100000 3",
        "CMS.INCRBY @day a 1 b x",
        "CMS.INCRBY @missing a 1",
        "CMS.MERGE @week 1 @day WEIGHTS -1",
        "CMS.MERGE @week 2 @day @full",
    ],
    reads: &["CMS.QUERY @week a b", "CMS.INFO @day"],
    check,
    removals: &[],
    wrong_type_errors: &["CMS: key already exists"],
    events: &["cms.incrby", "cms.init", "cms.merge"],
    small_keys: &[("@day", false)],
    use_damaged: |client| {
        client.run("CMS.QUERY damaged a");
        client.run("CMS.MERGE damaged 1 damaged");
    },
    make_small_key: "redis.call('CMS.INITBYDIM', n, 100, 3) redis.call('CMS.INCRBY', n, n, n)",
};

conformance!(FAMILY);

fn writes(_client: &mut Client, tag: &str) -> Vec<Words> {
    let writes = [
        "CMS.INITBYDIM @day 20 3",
        "CMS.INITBYPROB @week 0.1 0.125",
        "CMS.INCRBY @day a 5 广州 2",
        "CMS.MERGE @week 1 @day",
        "CMS.MERGE @week 2 @week @day WEIGHTS 3 -1",
        "CMS.INITBYDIM @full 9 9",
        "CMS.INCRBY @full a 4294967295 b 1",
    ];
    writes.map(|write| plain(&write.replace('@', tag))).into()
}

fn check(client: &mut Client, tag: &str) {
    let counts: [u32; 2] = client.get(&format!("CMS.QUERY {tag}week a 广州"));
    assert_eq!(counts, [10, 4]);
}
