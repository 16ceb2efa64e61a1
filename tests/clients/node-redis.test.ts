// node-redis's own Bloom API, against the server at REDIS_SOCKET.

import assert from "node:assert/strict";
import { after, before, beforeEach, describe, it } from "node:test";
import { createClient, RESP_TYPES } from "redis";

const path: string = process.env.REDIS_SOCKET ?? assert.fail("REDIS_SOCKET is not set");

for (const RESP of [2, 3] as const) {
  describe(`RESP${RESP}`, () => {
    const client = createClient({ RESP, socket: { path, tls: false, reconnectStrategy: false } });
    before(() => client.connect());
    beforeEach(() => client.flushAll());
    after(() => client.close());

    it("adds, finds and counts items", async () => {
      assert.equal(await client.bf.reserve("seen", 0.001, 1000, { EXPANSION: 4 }), "OK");
      assert.equal(await client.bf.add("seen", "a"), true);
      assert.equal(await client.bf.add("seen", "a"), false);
      assert.deepEqual(await client.bf.mAdd("seen", ["a", "广州"]), [false, true]);
      assert.equal(await client.bf.exists("seen", "广州"), true);
      assert.deepEqual(await client.bf.mExists("seen", ["a", "b"]), [true, false]);
      assert.equal(await client.bf.card("seen"), 2);
      const info = await client.bf.info("seen");
      assert.deepEqual(
        [info.Capacity, info["Number of items inserted"], info["Expansion rate"]],
        [1000, 2, 4],
      );
    });

    it("inserts with options", async () => {
      const options = { CAPACITY: 50, ERROR: 0.001, EXPANSION: 3 };
      assert.deepEqual(await client.bf.insert("new", ["a"], options), [true]);
      assert.equal((await client.bf.info("new")).Capacity, 50);
      await assert.rejects(client.bf.insert("missing", ["a"], { NOCREATE: true }), /not found/);
    });

    it("rejects an add to a full filter", async () => {
      await client.bf.reserve("fixed", 0.001, 1, { NONSCALING: true });
      await client.bf.add("fixed", "a");
      await assert.rejects(client.bf.add("fixed", "b"), /filter is full/);
    });

    it("copies each kind of filter in chunks", async () => {
      const binary = client.withTypeMapping({ [RESP_TYPES.BLOB_STRING]: Buffer });
      for (const options of [[], ["CLASSIC"], ["WINDOW", "3600", "SLICES", "1"]]) {
        await client.del(["source", "copy"]);
        await client.sendCommand(["BF.RESERVE", "source", "0.001", "3000000", ...options]);
        await client.bf.add("source", "a");
        let { iterator, chunk } = await binary.bf.scanDump("source", 0);
        while (iterator !== 0) {
          await client.bf.loadChunk("copy", iterator, chunk);
          ({ iterator, chunk } = await binary.bf.scanDump("source", iterator));
        }
        assert.deepEqual(await client.bf.mExists("copy", ["a", "b"]), [true, false]);
      }
    });

    it("gets each reply of a transaction", async () => {
      const transaction = client.multi().bf.add("seen", "a").bf.mExists("seen", ["a", "b"]);
      assert.deepEqual(await transaction.exec(), [true, [true, false]]);
    });

    it("sends the other commands through sendCommand", async () => {
      await client.sendCommand(["IPRANGE.SET", "geo", "10.0.0.0/8", "FIELDS", "city", "Lyon"]);
      const lookup = ["IPRANGE.MGET", "geo", "10.1.2.3", "::1", "FIELDS", "city"];
      assert.deepEqual(await client.sendCommand(lookup), [["Lyon"], null]);
    });
  });
}
