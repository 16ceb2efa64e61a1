"""redis-py's own Bloom API, against the server at REDIS_SOCKET."""

import os
import unittest
from typing import Any

import redis


class Resp2(unittest.TestCase):
    protocol = 2

    def setUp(self) -> None:
        self.client = redis.Redis(
            unix_socket_path=os.environ["REDIS_SOCKET"], protocol=self.protocol
        )
        self.addCleanup(self.client.close)
        self.client.flushall()
        self.bf = self.client.bf()

    def info(self, key: str) -> tuple[object, object, object]:
        """Capacity, items and expansion. Under RESP3 redis-py returns the map as it is."""
        info: Any = self.bf.info(key)
        if isinstance(info, dict):
            return (
                info[b"Capacity"],
                info[b"Number of items inserted"],
                info[b"Expansion rate"],
            )
        return (info.capacity, info.insertedNum, info.expansionRate)

    def test_items_are_added_found_and_counted(self) -> None:
        self.assertTrue(self.bf.reserve("seen", 0.001, 1000, expansion=4))
        self.assertEqual([self.bf.add("seen", "a"), self.bf.add("seen", "a")], [1, 0])
        self.assertEqual(self.bf.madd("seen", "a", "广州"), [0, 1])
        self.assertEqual(self.bf.exists("seen", "广州"), 1)
        self.assertEqual(self.bf.mexists("seen", "a", "b"), [1, 0])
        self.assertEqual(self.bf.card("seen"), 2)
        self.assertEqual(self.info("seen"), (1000, 2, 4))

    def test_insert_takes_its_options(self) -> None:
        added = self.bf.insert("new", ["a"], capacity=50, error=0.001, expansion=3)
        self.assertEqual(added, [1])
        self.assertEqual(self.info("new"), (50, 1, 3))
        with self.assertRaisesRegex(redis.ResponseError, "not found"):
            self.bf.insert("missing", ["a"], noCreate=True)

    def test_a_full_filter_raises(self) -> None:
        self.bf.reserve("fixed", 0.001, 1, noScale=True)
        self.bf.add("fixed", "a")
        self.assertEqual(self.info("fixed"), (1, 1, None))
        with self.assertRaisesRegex(redis.ResponseError, "filter is full"):
            self.bf.add("fixed", "b")

    def test_each_kind_of_filter_is_copied_in_chunks(self) -> None:
        for options in ["", "CLASSIC", "WINDOW 3600 SLICES 1"]:
            self.client.delete("source", "copy")
            reserve = f"BF.RESERVE source 0.001 3000000 {options}"
            self.client.execute_command(*reserve.split())
            self.bf.add("source", "a")
            cursor, data = self.bf.scandump("source", 0)
            while cursor:
                self.bf.loadchunk("copy", cursor, data)
                cursor, data = self.bf.scandump("source", cursor)
            self.assertEqual(self.bf.mexists("copy", "a", "b"), [1, 0])

    def test_a_transaction_gets_each_reply(self) -> None:
        pipeline = self.client.pipeline(transaction=True)
        pipeline.bf().add("seen", "a")
        pipeline.bf().mexists("seen", "a", "b")
        self.assertEqual(pipeline.execute(), [1, [1, 0]])

    def test_the_other_commands_go_through_execute_command(self) -> None:
        call = self.client.execute_command
        self.assertEqual(call("BF.BULKADD", "seen", "LINES", "a\nb\na"), b"\xc0")
        call("IPRANGE.SET", "geo", "10.0.0.0/8", "FIELDS", "city", "Lyon")
        found = call("IPRANGE.MGET", "geo", "10.1.2.3", "::1", "FIELDS", "city")
        self.assertEqual(found, [[b"Lyon"], None])


class Resp3(Resp2):
    protocol = 3
