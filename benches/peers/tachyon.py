#!/usr/bin/env python3
"""Time gridray on the CPU against Tachyon: the whole process, from an NFF file to a PNG.

It needs Debian's tachyon-bin-nox, and numpy and pillow. Both programs get the same threads, size
and depth, and one sample per pixel. The exit status is 1 if their pictures disagree.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
from numpy.typing import NDArray
from PIL import Image

# Tachyon draws the other scenes of the Standard Procedural Databases wrongly.
SCENES = ["balls", "rings", "teapot", "tetra", "tree"]
DEPTH = "5"
# Tachyon ignores the file's angle: its picture is one unit high, one unit from the eye.
FOV = math.degrees(2 * math.atan(0.5))
# Tachyon shades differently, samples a pixel's corner and draws a cone as a cylinder. So blocks of
# pixels must only agree about where the background shows, and be light and dark in the same places.
BLOCKS = (64, 64)
MOST_OUTLINE_DIFFERING = 0.01
LEAST_CORRELATION = 0.9

Pixels = NDArray[np.float64]


def seconds_of(command: list[str]) -> float:
    start = time.perf_counter()
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed: {done.stderr.strip() or done.stdout.strip()}")
    return time.perf_counter() - start


def records(scene: Path, letter: str) -> list[list[str]]:
    lines = (line.split() for line in scene.read_text().splitlines())
    return [words[1:] for words in lines if words[:1] == [letter]]


def with_srgb_colors(scene: Path, copy: Path) -> Path:
    """Tachyon takes a file's colours for linear and gridray for sRGB, so gridray gets a copy."""
    lines = [line.split() for line in scene.read_text().splitlines()]
    for words in lines:
        if words[:1] in (["b"], ["f"]):
            linear = np.array(words[1:4], dtype=float)
            curved = 1.055 * linear ** (1 / 2.4) - 0.055
            words[1:4] = map(str, np.where(linear <= 0.0031308, 12.92 * linear, curved))
    copy.write_text("".join(" ".join(words) + "\n" for words in lines))
    return copy


def commands(
    arguments: argparse.Namespace, scene: Path, ours: Path, theirs: Path
) -> list[list[str]]:
    side, threads = str(arguments.side), str(arguments.threads)
    copy = with_srgb_colors(scene, ours.with_suffix(".nff"))
    gridray = [arguments.gridray, str(copy), "--device", "cpu", "--threads", threads]
    gridray += ["--size", f"{side}x{side}", "--fov", str(FOV), "--spp", "1", "--depth", DEPTH]
    tachyon = [arguments.tachyon, str(scene), "-numthreads", threads, "-res", side, side]
    tachyon += ["-aasamples", "0", "-raydepth", DEPTH, "-format", "PNG"]
    # The strength that NFF suggests. At full strength, white would hide most shadows.
    tachyon += ["-rescale_lights", str(0.5 / math.sqrt(len(records(scene, "l"))))]
    return [[*gridray, "-o", str(ours)], [*tachyon, "-o", str(theirs)]]


def read_pictures(ours: Path, theirs: Path) -> tuple[Pixels, Pixels]:
    """Both as linear values. Tachyon writes those, and mirrors the picture."""
    encoded, linear = (np.asarray(Image.open(file).convert("RGB")) / 255 for file in (ours, theirs))
    decoded = np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    return decoded, linear[:, ::-1]


def in_blocks(values: Pixels) -> Pixels:
    small = Image.fromarray(values.astype(np.float32)).resize(BLOCKS, Image.Resampling.BOX)
    return np.asarray(small, dtype=np.float64)


def agreement(scene: Path, *pictures: Pixels) -> tuple[float, float]:
    """The share that is background in only one, and how brightness correlates where in neither."""
    color = np.array(records(scene, "b")[0], dtype=float)
    masks = [np.abs(picture - color).max(axis=2) < 0.005 for picture in pictures]
    ours, theirs = (in_blocks(mask) for mask in masks)
    covered = (ours == 0) & (theirs == 0)
    brightness = [in_blocks(picture.sum(axis=2))[covered] for picture in pictures]
    return float(np.abs(ours - theirs).mean()), float(np.corrcoef(brightness)[0, 1])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=SCENES, help=f"default: {' '.join(SCENES)}")
    parser.add_argument("-o", "--output", type=Path, help="save the results as JSON")
    parser.add_argument(
        "--gridray",
        default=os.environ.get("GRIDRAY_BIN") or "target/release/gridray",
        help="the program (default: $GRIDRAY_BIN, else the release build)",
    )
    parser.add_argument("--tachyon", default="tachyon-nox", help="the peer's program")
    data = os.environ.get("GRIDRAY_TEST_DATA")
    parser.add_argument(
        "--data",
        type=Path,
        default=data,
        required=not data,
        help="the folder of spd/ (default: $GRIDRAY_TEST_DATA)",
    )
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--side", type=int, default=1024, help="the picture's width and height")
    parser.add_argument("--runs", type=int, default=5, help="timed runs, after one to warm up")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    print("| Scene | gridray, s | Tachyon, s | Ratio | Outline differing | Correlation |")
    print("|---|---:|---:|---:|---:|---:|")
    results, ratios, unequal = [], [], []
    for name in arguments.scenes:
        scene = (arguments.data / "spd" / f"{name}.nff").absolute()
        if not scene.is_file():
            sys.exit(f"there is no file {scene}")
        with tempfile.TemporaryDirectory() as folder:
            files = Path(folder, "gridray.png"), Path(folder, "tachyon.png")
            both = commands(arguments, scene, *files)
            # Taking turns spreads any other load on the machine over both.
            runs = [[seconds_of(command) for command in both] for _ in range(1 + arguments.runs)]
            outline, correlation = agreement(scene, *read_pictures(*files))
        ours, theirs = (median(run[side] for run in runs[1:]) for side in (0, 1))
        ratios.append(theirs / ours)
        figures = f"{ours:.3f} | {theirs:.3f} | {theirs / ours:.2f} | {outline:.2%}"
        print(f"| {name} | {figures} | {correlation:.3f} |", flush=True)
        results.append(
            {
                "scene": name,
                "gridray": ours,
                "tachyon": theirs,
                "outline_differing": outline,
                "correlation": correlation,
            }
        )
        if not (outline <= MOST_OUTLINE_DIFFERING and correlation >= LEAST_CORRELATION):
            unequal.append(name)
    print(f"| Geometric mean | | | {geometric_mean(ratios):.2f} | | |")
    print(
        f"\n{arguments.threads} threads, {arguments.side} pixels a side, median of {arguments.runs}"
    )
    if arguments.output:
        report = {"threads": arguments.threads, "side": arguments.side, "results": results}
        arguments.output.write_text(json.dumps(report, indent=2) + "\n")
    if unequal:
        sys.exit(f"the pictures of {', '.join(unequal)} disagree")


if __name__ == "__main__":
    main()
