"""Times a DCD trajectory of many spheres, rendered with shadows at 1080p to PNG files.

    python3 benches/movie.py target/release/gridray [-- FLAGS FOR GRIDRAY]

It prints JSON, and fails below 30 frames a second or if memory grows. The time is that of the whole
command, with starting the GPU and reading the structure. It needs Linux and NumPy.
"""

import argparse
import json
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

LEAST_FRAMES_PER_SECOND = 30
# The peak in the last third of the frames, over that in the middle third.
MOST_GROWTH = 1.15


def record(contents: bytes) -> bytes:
    length = struct.pack("<i", len(contents))
    return length + contents + length


def write_inputs(folder: Path, spheres: int, frames: int) -> None:
    """A block of atoms at the density of a solid, through which a wave runs."""
    random = np.random.default_rng(1)
    side = int(np.ceil(spheres ** (1 / 3) - 1e-9))
    lattice = np.indices((side,) * 3).reshape(3, -1)[:, :spheres]
    rest = (3.2 * lattice + random.normal(0, 0.5, lattice.shape)).astype(np.float32)
    elements = random.choice(list("CCCNOS"), spheres).tolist()
    with (folder / "atoms.xyz").open("w") as xyz:
        xyz.write(f"{spheres}\n\n")
        for element, (x, y, z) in zip(elements, rest.T.tolist(), strict=True):
            xyz.write(f"{element} {x:.3f} {y:.3f} {z:.3f}\n")
    with (folder / "atoms.dcd").open("wb") as dcd:
        dcd.write(record(b"CORD" + struct.pack("<20i", frames, *[0] * 18, 24)))
        dcd.write(record(struct.pack("<i", 0)) + record(struct.pack("<i", spheres)))
        for frame in range(frames):
            wave = np.sin(np.roll(rest, 1, axis=0) * (4 / side) + frame * 0.1) * (side / 8)
            for axis in (rest + wave).astype("<f4"):
                dcd.write(record(axis.tobytes()))


def resident_megabytes(process: int) -> float:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmRSS")) / 1e3


def measure(command: list[str], folder: Path, frames: int) -> dict[str, object]:
    pictures = Path(tempfile.mkdtemp(dir=folder))
    inputs = [str(folder / "atoms.xyz"), "--trajectory", str(folder / "atoms.dcd")]
    peaks, first_picture = [0.0] * 3, 0.0
    start = time.perf_counter()
    with subprocess.Popen(
        [command[0], *inputs, "-o", str(pictures / "####.png"), *command[1:]],
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        while process.poll() is None:
            done = len(list(pictures.glob("[0-9]*.png")))
            if done and not first_picture:
                first_picture = time.perf_counter() - start
            third = min(3 * done // frames, 2)
            peaks[third] = max(peaks[third], resident_megabytes(process.pid))
            time.sleep(0.01)
        seconds = time.perf_counter() - start
        summary = process.communicate()[0].strip()
    if process.returncode != 0 or len(list(pictures.iterdir())) != frames:
        sys.exit("gridray did not write every frame")
    return {
        "summary": summary,
        "seconds": round(seconds, 3),
        "seconds_to_first_picture": round(first_picture, 3),
        "frames_per_second": round(frames / seconds, 1),
        "peak_megabytes_by_third": [round(peak) for peak in peaks],
        "passed": frames / seconds >= LEAST_FRAMES_PER_SECOND
        and peaks[2] <= MOST_GROWTH * peaks[1],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--spheres", type=int, default=1_000_000)
    parser.add_argument("--frames", type=int, default=100)
    parser.add_argument("--runs", type=int, default=3, help="the median decides")
    parser.add_argument("--device", default="gpu:0")
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--folder", help="where the files go; by default 1.2 GB and the pictures")
    parser.add_argument("flags", nargs="*")
    options = parser.parse_intermixed_args()
    command = [options.program, "--device", options.device, "--size", options.size]
    command += ["--integrator", "whitted", *options.flags]
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        write_inputs(Path(name), options.spheres, options.frames)
        runs = [measure(command, Path(name), options.frames) for _ in range(options.runs)]
    print(json.dumps(runs, indent=2))
    sys.exit(0 if 2 * sum(run["passed"] is True for run in runs) > len(runs) else 1)


if __name__ == "__main__":
    main()
