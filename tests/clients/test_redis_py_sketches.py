"""redis-py's own API for RedisBloom's other four types, against the server at REDIS_SOCKET."""

import math
import os
import unittest
from typing import Any

import redis


def field(info: Any, name: str, attribute: str) -> object:
    """Under RESP3 redis-py returns a map as it is, and under RESP2 an object."""
    if isinstance(info, dict):
        return info[name.encode()]
    return getattr(info, attribute)


def texts(items: Any) -> list[object]:
    """Under RESP3 redis-py leaves the items of a top-k as bytes."""
    return [item.decode() if isinstance(item, bytes) else item for item in items]


class Resp2(unittest.TestCase):
    protocol = 2

    def setUp(self) -> None:
        self.client = redis.Redis(
            unix_socket_path=os.environ["REDIS_SOCKET"], protocol=self.protocol
        )
        self.addCleanup(self.client.close)
        self.client.flushall()

    def test_a_cuckoo_filter_adds_counts_and_deletes(self) -> None:
        cf = self.client.cf()
        self.assertTrue(cf.reserve("seen", 1000))
        self.assertEqual([cf.add("seen", "a"), cf.addnx("seen", "a")], [1, 0])
        self.assertEqual(cf.insert("seen", ["a", "b"], nocreate=True), [1, 1])
        self.assertEqual(cf.insertnx("seen", ["b", "c"]), [0, 1])
        self.assertEqual(cf.count("seen", "a"), 2)
        self.assertEqual([cf.delete("seen", "b"), cf.exists("seen", "b")], [1, 0])
        self.assertEqual(cf.mexists("seen", "a", "b"), [1, 0])
        info = cf.info("seen")
        self.assertEqual(field(info, "Number of items inserted", "insertedNum"), 3)

    def test_both_kinds_of_cuckoo_filter_are_copied_in_chunks(self) -> None:
        cf = self.client.cf()
        for bucket_size in [None, 4]:
            self.client.delete("source", "copy")
            cf.reserve("source", 100000, bucket_size=bucket_size)
            cf.add("source", "a")
            cursor, data = cf.scandump("source", 0)
            while cursor:
                cf.loadchunk("copy", cursor, data)
                cursor, data = cf.scandump("source", cursor)
            self.assertEqual(cf.mexists("copy", "a", "b"), [1, 0])

    def test_a_count_min_sketch_counts_and_merges(self) -> None:
        cms = self.client.cms()
        self.assertTrue(cms.initbydim("day", 2000, 7))
        self.assertTrue(cms.initbyprob("week", 0.001, 0.01))
        self.assertEqual(cms.incrby("day", ["a", "广州"], [5, 2]), [5, 2])
        self.assertTrue(cms.merge("week", 1, ["day"], ["3"]))
        self.assertEqual(cms.query("week", "a", "广州", "b"), [15, 6, 0])
        self.assertEqual(field(cms.info("week"), "count", "count"), 21)
        with self.assertRaisesRegex(redis.ResponseError, "key does not exist"):
            cms.query("missing", "a")

    def test_a_top_k_lists_and_expels(self) -> None:
        top = self.client.topk()
        self.assertTrue(top.reserve("top", 2, 50, 4, 0.9))
        self.assertEqual(top.add("top", "a", "b", "a"), [None, None, None])
        self.assertEqual(texts(top.incrby("top", ["c"], [10])), ["b"])
        self.assertEqual(top.query("top", "a", "b"), [1, 0])
        self.assertEqual(top.count("top", "a", "c"), [2, 10])
        self.assertEqual(texts(top.list("top", withcount=True)), ["c", 10, "a", 2])
        self.assertEqual(field(top.info("top"), "width", "width"), 50)

    def test_a_t_digest_answers_and_merges(self) -> None:
        digest = self.client.tdigest()
        self.assertTrue(digest.create("ms", 100))
        self.assertTrue(math.isnan(float(digest.min("ms"))))
        self.assertTrue(digest.add("ms", [10, 20, 30, 40]))
        self.assertEqual([digest.min("ms"), digest.max("ms")], [10, 40])
        self.assertEqual(digest.quantile("ms", 0.5, 1), [30, 40])
        self.assertEqual(digest.cdf("ms", 25), [0.5])
        self.assertEqual([digest.rank("ms", 25), digest.revrank("ms", 5)], [[2], [4]])
        self.assertEqual(digest.byrank("ms", 1, 4), [20, math.inf])
        self.assertEqual(digest.byrevrank("ms", 0), [40])
        self.assertEqual(digest.trimmed_mean("ms", 0.25, 0.75), 25)
        self.assertTrue(digest.merge("all", 2, "ms", "ms", compression=50))
        self.assertEqual(field(digest.info("all"), "Compression", "compression"), 50)
        self.assertTrue(digest.reset("all"))
        self.assertEqual(digest.rank("all", 1), [-2])


class Resp3(Resp2):
    protocol = 3
