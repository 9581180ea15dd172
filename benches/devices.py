#!/usr/bin/env python3
"""Times one render on several lists of devices, from start to exit, with its peak GPU memory.

Example: benches/devices.py --devices gpu:0 gpu:0,cpu -- scenes/virion.toml --spp 256
"""

import argparse
import hashlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def gpu_memory(command: list[str]) -> int:
    """The most MiB by which the first GPU's used memory rises while `command` runs."""
    query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    before = int(subprocess.check_output(query))
    with subprocess.Popen([*query, "--loop-ms=20"], stdout=subprocess.PIPE) as watcher:
        try:
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        finally:
            watcher.terminate()
        return max(map(int, watcher.communicate()[0].split())) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", nargs="+", default=["gpu:0", "gpu:0,cpu", "gpu:0,gpu:0"])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--memory", action="store_true", help="watch memory in one more run")
    parser.add_argument("render", nargs="+", help="the scene and its flags")
    args = parser.parse_args()
    program = os.environ.get("GRIDRAY_BIN") or shutil.which("gridray") or "target/release/gridray"

    seconds: dict[str, list[float]] = {devices: [] for devices in args.devices}
    summaries: dict[str, str] = {}
    digests = set()
    with tempfile.TemporaryDirectory() as folder:
        picture = Path(folder, "picture.png")
        command = [program, *args.render, "-o", str(picture), "--device"]
        # Taking turns spreads any drift of the machine over all lists.
        for _ in range(args.runs):
            for devices, times in seconds.items():
                start = time.perf_counter()
                summaries[devices] = subprocess.check_output([*command, devices], text=True)
                times.append(time.perf_counter() - start)
                digests.add(hashlib.sha256(picture.read_bytes()).digest())

        first = statistics.median(seconds[args.devices[0]])
        print(" ".join(args.render))
        for devices, times in seconds.items():
            median = statistics.median(times)
            line = f"  {devices:14} {median:6.2f} s ({min(times):.2f} to {max(times):.2f})"
            line += f" {median / first - 1:+6.1%}"
            if args.memory:
                line += f" {gpu_memory([*command, devices])} MiB"
            print(line, summaries[devices].partition(" spp ")[2].strip(), flush=True)
    if len(digests) > 1:
        sys.exit("the pictures differ")


if __name__ == "__main__":
    main()
