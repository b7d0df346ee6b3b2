"""A decoder of format 1 that follows docs/codec.md, and reads its table from there."""

import math
import re
from itertools import product
from pathlib import Path

MANUAL = Path(__file__).resolve().parents[3] / "docs" / "codec.md"
CHANNELS = 16
CELLS = 512


def read_starting_chances() -> list[list[int]]:
    table = MANUAL.read_text(encoding="utf-8").split("```text")[1]
    rows = dict(re.findall(r"(\d+):((?: +\d+){8})", table))
    return [[int(word) for word in rows[str(model)].split()] for model in range(59)]


STARTING_CHANCES = read_starting_chances()
FREQUENCIES = sorted(product(range(8), repeat=3), key=lambda f: (sum(f), f[2], f[1]))
BASIS = [
    [math.cos((2 * n + 1) * k * math.pi / 16) / (2 if k else math.sqrt(8)) for n in range(8)]
    for k in range(8)
]


class RefusedError(Exception):
    """The payload is not valid."""


def refuse_if(condition: bool, reason: str) -> None:
    if condition:
        raise RefusedError(reason)


def class_of(number: int) -> int:
    return (number + 1).bit_length() - 1


class Body:
    """The range decoder, with one payload's models."""

    def __init__(self, body: bytes) -> None:
        self.body = body
        self.models = [[16 * chance for chance in row] for row in STARTING_CHANCES]
        self.range = 0xFFFFFFFF
        self.code = self.window = self.read = 0
        for _ in range(4):
            self.shift()

    def shift(self) -> None:
        byte = self.body[self.read] if self.read < len(self.body) else 0
        self.read += 1
        self.code = (self.code << 8 | byte) & 0xFFFFFFFF
        self.window = (self.window << 8 | byte) & 0xFFFFFFFF

    def normalise(self) -> None:
        refuse_if(self.code >= self.range, "the code is outside the range")
        while self.range < 1 << 24:
            self.range <<= 8
            self.shift()

    def bit(self, model: list[int], index: int) -> bool:
        bound = (self.range >> 12) * model[index]
        result = self.code >= bound
        if result:
            self.range -= bound
            self.code -= bound
            model[index] -= model[index] >> 5
        else:
            self.range = bound
            model[index] += (4096 - model[index]) >> 5
        self.normalise()
        return result

    def plain(self) -> bool:
        self.range >>= 1
        result = self.code >= self.range
        if result:
            self.code -= self.range
        self.normalise()
        return result

    def number(self, model: int) -> int:
        size = 0
        while size < 28 and self.bit(self.models[model], min(size, 7)):
            size += 1
        number = 1
        for _ in range(size):
            number = 2 * number + self.plain()
        return number - 1

    def check_ending(self) -> None:
        padding, last = (self.code - self.window) % (1 << 24), 1
        if padding + (1 << 24) > self.range:
            padding, last = padding % (1 << 16), 2
        refuse_if(self.code != padding or len(self.body) != self.read - 4 + last, "a wrong ending")


def read_floors(body: Body) -> list[float]:
    floor = dict.fromkeys(product(range(-1, 8), repeat=2), 0)
    for y, x in product(range(8), repeat=2):
        miss = body.number(0)
        if miss != 0 and body.plain():
            miss = -miss
        floor[x, y] = floor[x - 1, y] + floor[x, y - 1] - floor[x - 1, y - 1] + miss
        refuse_if(abs(floor[x, y]) > 1 << 24, "a floor is beyond the limit")
    return [floor[x, y] / 32 for y, x in product(range(8), repeat=2)]


def read_walls(body: Body) -> list[int]:
    walls = [0] * CELLS
    for bit in range(5):
        chances = [3968, 2048, 2048, 512, 2048, 512, 512, 512]
        wall = dict.fromkeys(product(range(-1, 8), repeat=3), 0)
        for z, y, x in product(range(8), repeat=3):
            context = wall[x - 1, y, z] + 2 * wall[x, y - 1, z] + 4 * wall[x, y, z - 1]
            wall[x, y, z] = int(body.bit(chances, context))
            walls[x + 8 * y + 64 * z] |= wall[x, y, z] << bit
    refuse_if(not any(walls), "a tile with walls has none")
    return walls


def add_terms(body: Body, whole: bool, channel: int, coefficients: list[int]) -> None:
    count = body.number(1 + channel)
    refuse_if(count > CELLS, "too many terms")
    next_rank = 0
    for done in range(count):
        left = count - done
        run_model = 17 + 4 * min(class_of(next_rank // (done + 1)), 5) + min(class_of(left) // 2, 3)
        rank = next_rank + body.number(run_model)
        refuse_if(rank >= CELLS, "a rank is beyond the last")
        value = 1 + body.number(41 + 9 * whole + min(class_of(8 * left // (rank + 1)), 8))
        coefficients[rank] += -value if body.plain() else value
        refuse_if(abs(coefficients[rank]) >= 1 << 21, "a coefficient is beyond the limit")
        next_rank = rank + 1


class Tile:
    """Follows one tile, from payload to payload."""

    def __init__(self) -> None:
        self.quality = 1.0
        self.floors_m: list[float] = []
        self.walls: list[int] = []
        self.coefficients: list[list[int]] = []

    def apply(self, payload: bytes) -> None:
        refuse_if(payload[:1] not in (b"\x11", b"\x12", b"\x13"), "an unknown format or kind")
        whole = payload[0] != 0x12
        body = Body(payload[3 if whole else 1 :])
        if whole:
            quality = int.from_bytes(payload[1:3], "little") / 256
            refuse_if(not 0.25 <= quality <= 8, "the quality is out of range")
            floors_m = read_floors(body)
            walls = read_walls(body) if payload[0] == 0x13 else [0] * CELLS
            coefficients = [[0] * CELLS for _ in range(CHANNELS)]
        else:
            refuse_if(not self.coefficients, "a difference came first")
            quality, floors_m, walls = self.quality, self.floors_m, self.walls
            coefficients = [list(channel) for channel in self.coefficients]
        for channel in range(CHANNELS):
            add_terms(body, whole, channel, coefficients[channel])
        body.check_ending()
        self.quality, self.floors_m, self.coefficients = quality, floors_m, coefficients
        self.walls = walls

    def cell(self, index: int) -> list[float]:
        """Velocity, the rotation's vector part, nine SH coefficients and density."""
        x, y, z = index % 8, index // 8 % 8, index // 64
        weights = [BASIS[u][x] * BASIS[v][y] * BASIS[w][z] for u, v, w in FREQUENCIES]
        s = [
            sum(value * weight for value, weight in zip(channel, weights, strict=True))
            / self.quality
            for channel in self.coefficients
        ]
        angle = math.hypot(*s[3:6])
        per_degree = math.sin(math.radians(min(angle, 180)) / 2) / angle if angle else 0
        gust = 0.1 * max(s[6], 0)
        return [
            *(0.15 * value for value in s[0:3]),
            *(per_degree * value for value in s[3:6]),
            gust * gust,
            *(0.2 * value * gust for value in s[7:15]),
            1 + 0.004 * s[15],
        ]
