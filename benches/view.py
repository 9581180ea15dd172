#!/usr/bin/env python3
"""Times `gridray view` while a mouse orbits the scene, and watches it while it rests.

It stands in for the page, so the times end when a picture has arrived and leave out its decoding.
Other flags go to gridray. Example: benches/view.py target/release/gridray sponza.obj --device gpu
"""

import argparse
import math
import os
import shutil
import statistics
import subprocess
import threading
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from view_client import Client, Message

# The camera swings so far to either side, which keeps it within a room.
SWING = math.radians(8)


@dataclass
class Arrival:
    time: float
    message: Message


class Mouse:
    """Sends cameras, and keeps the time of each."""

    def __init__(self, client: Client, size: list[int]) -> None:
        self.client, self.size = client, size
        self.hello = client.wait_for("hello")
        client.send(type="ack")
        client.send(type="aim", size=size, aim="home")
        self.home = client.wait_for("camera")["camera"]
        self.times: list[float] = []

    def move(self) -> None:
        angle = SWING * math.sin(len(self.times) / 40)
        at, up = self.home["at"], [part / math.hypot(*self.home["up"]) for part in self.home["up"]]
        way = [a - b for a, b in zip(self.home["from"], at, strict=True)]
        along = sum(a * b for a, b in zip(way, up, strict=True)) * (1 - math.cos(angle))
        across = [up[k - 2] * way[k - 1] - up[k - 1] * way[k - 2] for k in range(3)]
        eye = [
            at[k] + way[k] * math.cos(angle) + across[k] * math.sin(angle) + up[k] * along
            for k in range(3)
        ]
        self.times.append(time.perf_counter())
        self.client.send(
            type="view",
            id=len(self.times) - 1,
            size=self.size,
            camera={**self.home, "from": eye},
            settings=self.hello["settings"],
            frame=self.hello["frame"],
        )

    def next_picture(self, link: float = math.inf) -> Arrival:
        """Over a `link` of so many bytes a second."""
        message = self.client.wait_for("strips")
        time.sleep(message["bytes"] / link)
        arrival = Arrival(time.perf_counter(), message)
        self.client.send(type="ack")
        return arrival

    def rest(self) -> Arrival:
        """Waits for the finished picture."""
        while True:
            arrival = self.next_picture()
            if arrival.message["is_final"] and arrival.message["id"] == len(self.times) - 1:
                return arrival

    def drag(self, rate: float, seconds: float, link: float) -> list[Arrival]:
        """Moves at a steady rate, whatever comes back, and gives each new picture."""
        is_over = threading.Event()

        def keep_moving() -> None:
            due = time.perf_counter()
            while not is_over.wait((due := due + 1 / rate) - time.perf_counter()):
                self.move()

        hand = threading.Thread(target=keep_moving, daemon=True)
        hand.start()
        arrivals = [self.next_picture(link)]
        while arrivals[-1].time < arrivals[0].time + seconds:
            if (arrival := self.next_picture(link)).message["id"] > arrivals[-1].message["id"]:
                arrivals.append(arrival)
        is_over.set()
        hand.join()
        self.move()
        return arrivals


def cpu_seconds(pid: int) -> float:
    """Of the threads that it has now."""
    threads = Path(f"/proc/{pid}/task").iterdir()
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    try:
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9
    except FileNotFoundError:
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_megabytes(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def ask_gpu(what: str) -> str:
    query = ["nvidia-smi", "--id=0", f"--query-gpu={what}", "--format=csv,noheader"]
    return subprocess.check_output(query, text=True).strip()


def report_drag(mouse: Mouse, arrivals: list[Arrival]) -> None:
    # Each movement counts until the first picture that shows it, or a later one.
    latencies = [
        arrival.time - mouse.times[number]
        for before, arrival in zip(arrivals, arrivals[1:], strict=False)
        for number in range(before.message["id"] + 1, arrival.message["id"] + 1)
    ]
    seconds = arrivals[-1].time - arrivals[0].time
    median, *_, late = statistics.quantiles(latencies, n=20)[9:]
    sizes = Counter("x".join(map(str, arrival.message["size"])) for arrival in arrivals)
    shares = (f"{size} ({count / len(arrivals):.0%})" for size, count in sizes.most_common(3))
    size = statistics.mean(arrival.message["bytes"] for arrival in arrivals)
    rate = (len(arrivals) - 1) / seconds
    print(f"moving    {rate:.1f} frames/s of {', '.join(shares)}, {size / 1e3:.0f} kB each")
    print(f"latency   median {median * 1e3:.1f} ms, 95% within {late * 1e3:.1f} ms")


def report_idle(pid: int, seconds: float, has_gpu: bool) -> None:
    # The GPU's own measure looks back over a second.
    time.sleep(1.5)
    before = cpu_seconds(pid)
    time.sleep(seconds)
    share = (cpu_seconds(pid) - before) / seconds
    gpu = f", GPU at {ask_gpu('utilization.gpu')}" if has_gpu else ""
    print(f"idle      {share:.3%} of one core{gpu}")


def report_memory(mouse: Mouse, pid: int, frames: int, has_gpu: bool) -> None:
    start = time.perf_counter()
    for frame in range(1, frames + 1):
        mouse.move()
        while mouse.next_picture().message["id"] != len(mouse.times) - 1:
            pass
        if frame in (frames // 10, frames // 2, frames):
            gpu = f", {ask_gpu('memory.used')} on the GPU" if has_gpu else ""
            print(f"memory    {resident_megabytes(pid):.1f} MB{gpu} after {frame} frames")
    print(f"one by one, a frame took {(time.perf_counter() - start) / frames * 1e3:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("program")
    parser.add_argument("scene")
    parser.add_argument("--window", default="1920x1080", help="the view's size")
    parser.add_argument("--rate", type=float, default=60, help="movements a second")
    parser.add_argument("--seconds", type=float, default=5, help="of moving, and of resting")
    parser.add_argument("--link", type=float, default=math.inf, help="megabits a second")
    parser.add_argument("--count", type=int, default=10_000, help="frames to watch memory over")
    args, flags = parser.parse_known_args()

    command = [args.program, "view", args.scene, "--port=0", "--no-open", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            assert viewer.stdout
            if not (address := viewer.stdout.readline().strip()):
                raise SystemExit("the viewer did not start")
            mouse = Mouse(Client(address), [int(side) for side in args.window.split("x")])
            has_gpu = mouse.hello["device"].startswith("gpu") and bool(shutil.which("nvidia-smi"))
            print(f"{mouse.hello['name']} at {args.window} on {mouse.hello['device']}")
            # The first frames compile the kernels and find the pace.
            link = args.link * 1e6 / 8
            mouse.drag(args.rate, 1, link)
            report_drag(mouse, mouse.drag(args.rate, args.seconds, link))
            last = mouse.rest()
            seconds, effective = last.time - mouse.times[-1], last.message["effective"]
            print(
                f"resting   {effective['spp']} spp of {effective['integrator']} in {seconds:.2f} s"
            )
            report_idle(viewer.pid, args.seconds, has_gpu)
            if args.count:
                report_memory(mouse, viewer.pid, args.count, has_gpu)
        finally:
            viewer.terminate()


if __name__ == "__main__":
    main()
