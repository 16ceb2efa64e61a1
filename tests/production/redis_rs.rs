//! The `redis` crate's own Bloom API.

use bloomrange_testkit::Server;
use redis::TypedCommands;
use redis::bloom::{
    BloomFilterDumpIterator, BloomFilterInfoType, BloomFilterInsertOptions,
    BloomFilterScalingOptions,
};

#[test]
fn redis_rs_works_under_resp2_and_resp3() -> redis::RedisResult<()> {
    let server = Server::start();
    for client in [server.client(), server.client_resp3()] {
        let mut redis = client.0;
        redis.flushall()?;
        redis.bf_reserve("seen", 0.001, 1000)?;
        assert!(redis.bf_add("seen", "a")? && !redis.bf_add("seen", "a")?);
        assert_eq!(redis.bf_madd("seen", &["a", "b"])?, [false, true]);
        assert_eq!(redis.bf_insert("seen", &["b", "c"])?, [false, true]);
        assert!(redis.bf_exists("seen", "c")? && !redis.bf_exists("seen", "d")?);
        assert_eq!(redis.bf_mexists("seen", &["a", "d"])?, [true, false]);
        assert_eq!(redis.bf_card("seen")?, 3);
        assert_eq!(redis.bf_info("seen")?["Capacity"], 1000.0);
        assert_eq!(redis.bf_info_type("seen", BloomFilterInfoType::Items)?, 3.0);

        redis.bf_reserve_options("fixed", 0.001, 1, BloomFilterScalingOptions::NonScaling)?;
        assert_eq!(redis.bf_info("fixed")?["Expansion rate"], 0.0);
        let full = redis.bf_madd("fixed", &["a", "b"]).unwrap_err();
        assert!(full.to_string().contains("non scaling filter is full"));

        let options = BloomFilterInsertOptions::default()
            .capacity(50)
            .error_rate(0.001)
            .expansion(BloomFilterScalingOptions::ExpansionRate(4));
        assert_eq!(redis.bf_insert_options("new", &["a"], options)?, [true]);
        assert_eq!(
            redis.bf_info_type("new", BloomFilterInfoType::Expansion)?,
            4.0
        );
        let options = BloomFilterInsertOptions::default().nocreate();
        redis
            .bf_insert_options("none", &["a"], options)
            .unwrap_err();

        let chunks: Result<Vec<_>, _> = BloomFilterDumpIterator::new(&mut redis, "seen").collect();
        for chunk in chunks? {
            redis.bf_loadchunk("copy", chunk)?;
        }
        assert_eq!(redis.bf_mexists("copy", &["a", "d"])?, [true, false]);
    }
    Ok(())
}
