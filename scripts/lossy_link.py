"""Joins two new TUN devices by a link that delays packets, and loses some at random.

It stands in for netem, which not every kernel has. It prints a line once the devices exist.
"""

import argparse
import collections
import fcntl
import os
import random
import select
import struct
import time

TUNSETIFF = 0x400454CA
IFF_TUN = 0x0001
IFF_NO_PI = 0x1000
LARGEST_PACKET = 65536


def open_tun(name: str) -> int:
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TUN | IFF_NO_PI))
    return device


def forward(ends: tuple[int, int], delay_s: float, loss: float, seed: int) -> None:
    chance = random.Random(seed)
    other = {ends[0]: ends[1], ends[1]: ends[0]}
    in_flight: collections.deque[tuple[float, int, bytes]] = collections.deque()
    while True:
        wait_s = max(in_flight[0][0] - time.monotonic(), 0) if in_flight else None
        for end in select.select(ends, [], [], wait_s)[0]:
            packet = os.read(end, LARGEST_PACKET)
            if chance.random() >= loss:
                in_flight.append((time.monotonic() + delay_s, other[end], packet))
        while in_flight and in_flight[0][0] <= time.monotonic():
            _, end, packet = in_flight.popleft()
            try:
                os.write(end, packet)
            except OSError:
                # A device that is not up yet loses the packet, as a cable would.
                continue


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devices", nargs=2)
    parser.add_argument("--round-trip-ms", type=float, required=True)
    parser.add_argument("--loss-percent", type=float, required=True, help="in each direction")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    ends = (open_tun(options.devices[0]), open_tun(options.devices[1]))
    print("ready", flush=True)
    forward(ends, options.round_trip_ms / 2000, options.loss_percent / 100, options.seed)


if __name__ == "__main__":
    main()
