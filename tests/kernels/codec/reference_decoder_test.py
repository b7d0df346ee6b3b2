"""docs/codec.md is enough to decode the stored bytes."""

import re
import unittest
import zlib
from pathlib import Path

from reference_decoder import STARTING_CHANCES, RefusedError, Tile

HERE = Path(__file__).resolve().parent


def stored_lines(name="format_1.txt"):
    lines = (HERE / name).read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if line and not line.startswith("#")]


class ReferenceDecoderTest(unittest.TestCase):
    def test_stored_bytes_decode_to_their_values(self):
        tile, cells = Tile(), 0
        for kind, *words in stored_lines():
            if kind == "payload":
                tile.apply(bytes.fromhex(words[0]))
            elif kind == "floors":
                self.assertEqual(tile.floors_m, [int(word) / 32 for word in words])
            else:
                cells += 1
                for got, word in zip(tile.cell(int(words[0])), words[1:], strict=True):
                    # The stored values are in single precision.
                    self.assertAlmostEqual(got, float(word), delta=2e-5 * (1 + abs(got)))
        self.assertEqual(cells, 40)

    def test_stored_walls_decode(self):
        (_, payload), *layers = stored_lines("walls.txt")
        tile = Tile()
        tile.apply(bytes.fromhex(payload))
        self.assertEqual(tile.walls, [int(word) for layer in layers for word in layer[1:]])

    def test_prefixes_and_trailing_bytes_are_refused(self):
        tile = Tile()
        lines = stored_lines() + stored_lines("walls.txt")
        for payload in [bytes.fromhex(line[1]) for line in lines if line[0] == "payload"]:
            sizes = {*range(min(len(payload), 16)), *range(len(payload))[-8:]}
            for broken in [*(payload[:size] for size in sizes), payload + b"\0", payload + b"\xff"]:
                self.assertRaises(RefusedError, tile.apply, broken)
            tile.apply(payload)

    def test_the_manual_and_the_code_have_the_frozen_table(self):
        # The stored bytes do not reach every chance.
        header = (HERE.parents[2] / "kernels/codec/starting_chances.h").read_text(encoding="utf-8")
        rows = re.findall(r"\{([\d, ]+)\}", header)
        self.assertEqual([[int(word) for word in row.split(",")] for row in rows], STARTING_CHANCES)
        self.assertEqual(zlib.crc32(b"".join(map(bytes, STARTING_CHANCES))), 0x4EEC0AA2)


if __name__ == "__main__":
    unittest.main()
