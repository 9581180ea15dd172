#!/usr/bin/env python3
"""Compares few samples with --denoise, and many without, to a converged picture.

Other flags go to gridray. Example:
benches/denoise.py target/release/gridray scenes/cornell.toml --integrator path --size 320x320
"""

import argparse
import math
import statistics
import subprocess
import tempfile
import time
from array import array
from pathlib import Path


def read_pfm(path: Path) -> "array[float]":
    return array("f", path.read_bytes().split(b"\n", 3)[3])


def srgb(radiance: float) -> float:
    """The level in a PNG, before rounding."""
    light = min(max(radiance, 0.0), 1.0)
    return 255 * (12.92 * light if light < 0.0031308 else 1.055 * math.pow(light, 1 / 2.4) - 0.055)


def errors(picture: Path, reference: Path) -> tuple[float, float]:
    """The root mean square error in sRGB levels, and the relative mean square error of radiance."""
    pairs = list(zip(read_pfm(picture), read_pfm(reference), strict=True))
    shown = statistics.fmean((srgb(own) - srgb(right)) ** 2 for own, right in pairs)
    relative = statistics.fmean((own - right) ** 2 / (right**2 + 0.01) for own, right in pairs)
    return math.sqrt(shown), relative


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("program")
    parser.add_argument("scene")
    parser.add_argument("--converged", type=int, default=2048, help="the reference's samples")
    parser.add_argument("--reference", type=Path, help="a PFM file that keeps it for the next run")
    args, flags = parser.parse_known_args()

    def render(output: Path, *more: str) -> float:
        start = time.perf_counter()
        command = [args.program, args.scene, *flags, *more, "-o", str(output)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as folder:
        reference = args.reference or Path(folder, "reference.pfm")
        if not reference.exists():
            # With another seed, it shares no noise with the others.
            render(reference, f"--spp={args.converged}", "--seed=1")
        for case in ("--spp=16", "--spp=256", "--spp=16 --denoise"):
            seconds = render(Path(folder, "picture.pfm"), *case.split())
            shown, relative = errors(Path(folder, "picture.pfm"), reference)
            print(
                f"{case:20} RMSE {shown:5.2f} levels, relative MSE {relative:.5f}, {seconds:.2f} s"
            )


if __name__ == "__main__":
    main()
