#!/usr/bin/env python3
"""Times gridray's Python package beside NVIDIA Warp, and compares their answers.

It needs gridray, PyTorch and Warp (pip install . torch warp-lang). Warp is given the best of its
builders for each job. The exit status is 1 if the two disagree.
"""

import argparse
import os
import sys
from pathlib import Path

import jobs
import torch
import warp as wp
from contest import Contest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(jobs.ALL)} (default: all)")
    parser.add_argument("--data", type=Path, default=os.environ.get("GRIDRAY_TEST_DATA"))
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--scale", type=float, default=1, help="of the rays, worlds and points")
    arguments = parser.parse_args()
    if arguments.data is None:
        parser.error("name the folder that holds meshes/ with --data or GRIDRAY_TEST_DATA")
    if unknown := set(arguments.jobs) - set(jobs.ALL):
        parser.error(f"there is no job {', '.join(sorted(unknown))}")
    wp.init()
    if arguments.device == "cuda":
        # All three queue their work on one stream.
        torch.cuda.set_stream(wp.stream_to_torch(wp.get_stream()))
    contest = Contest(arguments.device, arguments.data, arguments.scale)
    print("\n| Job | gridray, ms | Warp, ms | Ratio | Differing |\n|---|---:|---:|---:|---:|")
    for name in arguments.jobs or jobs.ALL:
        jobs.ALL[name](contest)
    if not contest.has_agreed:
        sys.exit("the answers differ")


if __name__ == "__main__":
    main()
