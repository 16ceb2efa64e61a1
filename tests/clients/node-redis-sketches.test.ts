// node-redis's own API for RedisBloom's other four types, against the server at REDIS_SOCKET.

import assert from "node:assert/strict";
import { after, before, beforeEach, describe, it } from "node:test";
import { createClient, RESP_TYPES } from "redis";

const path: string = process.env.REDIS_SOCKET ?? assert.fail("REDIS_SOCKET is not set");

for (const RESP of [2, 3] as const) {
  describe(`RESP${RESP}`, () => {
    const client = createClient({ RESP, socket: { path, tls: false, reconnectStrategy: false } });
    const { cf, cms, topK, tDigest } = client;
    before(() => client.connect());
    beforeEach(() => client.flushAll());
    after(() => client.close());

    it("adds, counts and deletes in a cuckoo filter", async () => {
      assert.equal(await cf.reserve("seen", 1000), "OK");
      assert.deepEqual([await cf.add("seen", "a"), await cf.addNX("seen", "a")], [true, false]);
      assert.deepEqual(await cf.insert("seen", ["a", "b"], { NOCREATE: true }), [true, true]);
      assert.deepEqual(await cf.insertNX("seen", ["b", "c"]), [0, 1]);
      assert.equal(await cf.count("seen", "a"), 2);
      assert.deepEqual([await cf.del("seen", "b"), await cf.exists("seen", "b")], [true, false]);
      assert.equal((await cf.info("seen"))["Number of items inserted"], 3);
    });

    it("copies both kinds of cuckoo filter in chunks", async () => {
      const binary = client.withTypeMapping({ [RESP_TYPES.BLOB_STRING]: Buffer });
      for (const options of [{}, { BUCKETSIZE: 4 }]) {
        await client.del(["source", "copy"]);
        await cf.reserve("source", 100000, options);
        await cf.add("source", "a");
        let { iterator, chunk } = await binary.cf.scanDump("source", 0);
        while (chunk !== null && iterator !== 0) {
          await cf.loadChunk("copy", iterator, chunk);
          ({ iterator, chunk } = await binary.cf.scanDump("source", iterator));
        }
        assert.equal(await cf.exists("copy", "a"), true);
      }
    });

    it("counts in count-min sketches, and merges them", async () => {
      assert.equal(await cms.initByDim("day", 2000, 7), "OK");
      assert.equal(await cms.initByProb("week", 0.001, 0.01), "OK");
      assert.deepEqual(await cms.incrBy("day", { item: "广州", incrementBy: 5 }), [5]);
      assert.equal(await cms.merge("week", [{ name: "day", weight: 3 }]), "OK");
      assert.deepEqual(await cms.query("week", ["广州", "b"]), [15, 0]);
      assert.deepEqual({ ...(await cms.info("week")) }, { width: 2000, depth: 7, count: 15 });
      await assert.rejects(cms.query("missing", "a"), /key does not exist/);
    });

    it("lists and expels in a top-k", async () => {
      assert.equal(await topK.reserve("top", 2), "OK");
      assert.deepEqual(await topK.add("top", ["a", "b", "a"]), [null, null, null]);
      assert.deepEqual(await topK.incrBy("top", { item: "c", incrementBy: 10 }), ["b"]);
      assert.deepEqual(await topK.query("top", ["a", "b"]), [true, false]);
      assert.deepEqual(await topK.count("top", ["a", "c"]), [2, 10]);
      assert.deepEqual(await topK.list("top"), ["c", "a"]);
      assert.deepEqual((await topK.listWithCount("top"))[0], { item: "c", count: 10 });
      assert.deepEqual({ ...(await topK.info("top")) }, { k: 2, width: 8, depth: 7, decay: 0.9 });
    });

    it("answers from t-digests, and merges them", async () => {
      assert.equal(await tDigest.create("ms", { COMPRESSION: 100 }), "OK");
      assert.ok(Number.isNaN(await tDigest.min("ms")));
      assert.equal(await tDigest.add("ms", [10, 20, 30, 40]), "OK");
      assert.deepEqual([await tDigest.min("ms"), await tDigest.max("ms")], [10, 40]);
      assert.deepEqual(await tDigest.quantile("ms", [0.5, 1]), [30, 40]);
      assert.deepEqual(await tDigest.cdf("ms", [25]), [0.5]);
      assert.deepEqual(await tDigest.rank("ms", [25]), [2]);
      assert.deepEqual(await tDigest.revRank("ms", [5]), [4]);
      assert.deepEqual(await tDigest.byRank("ms", [1, 4]), [20, Number.POSITIVE_INFINITY]);
      assert.deepEqual(await tDigest.byRevRank("ms", [0]), [40]);
      assert.equal(await tDigest.trimmedMean("ms", 0.25, 0.75), 25);
      assert.equal(await tDigest.merge("all", ["ms", "ms"], { COMPRESSION: 50 }), "OK");
      assert.equal((await tDigest.info("all")).Observations, 8);
      assert.equal(await tDigest.reset("all"), "OK");
      assert.deepEqual(await tDigest.rank("all", [1]), [-2]);
    });
  });
}
