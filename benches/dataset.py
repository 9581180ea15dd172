#!/usr/bin/env python3
"""Times `gridray dataset` on copies of some textured models, and watches its memory over many more.

Example: benches/dataset.py target/release/gridray lamp/lamp.gltf duck.glb
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

JOB = "--views 24 --size 512x512 --spp 64 --layers depth,normal,mask"
SMALL_JOB = "--views 2 --size 32x32 --spp 4 --layers depth"
SECONDS = {"ms": 1e-3, "s": 1.0}


def link_copies(models: list[Path], count: int, folder: Path) -> Path:
    """Gives each copy a folder with all that lies beside its model, and returns their list."""
    names = []
    for number in range(count):
        model, own = models[number % len(models)], folder / str(number)
        for file in model.parent.rglob("*"):
            if file.is_file():
                link = own / file.relative_to(model.parent)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.hardlink_to(file)
        names.append(f"{number}/{model.name}\n")
    (folder / "list.txt").write_text("".join(names))
    return folder / "list.txt"


def run(command: list[str], objects: Path, output: Path, flags: str) -> tuple[float, float, float]:
    """The seconds of the whole command and of its tracing, and its peak memory in megabytes."""
    start = time.perf_counter()
    words = [*command, str(objects), *flags.split(), "-o", str(output)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        summary = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    traced = re.search(r"trace ([\d.]+) (\w+)", summary)
    if status or traced is None:
        sys.exit(f"the run failed: {summary}")
    seconds = time.perf_counter() - start
    return seconds, float(traced[1]) * SECONDS[traced[2]], usage.ru_maxrss / 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("models", nargs="+", type=Path, help="each in a folder of its own")
    parser.add_argument("--objects", type=int, default=200)
    parser.add_argument("--small", type=int, default=10_000, help="objects for the memory's test")
    parser.add_argument("--device", default="gpu:0")
    args = parser.parse_args()
    command = [args.program, "dataset", "--device", args.device]

    # Links need their files' own file system.
    with tempfile.TemporaryDirectory(dir=args.models[0].parent.parent) as name:
        folder = Path(name)
        # On one stream nothing else shares the GPU, so the time of tracing is that of its kernels.
        each = link_copies(args.models, len(args.models), folder / "each")
        run(command, each, folder / "warm", SMALL_JOB)
        _, kernels, _ = run(command, each, folder / "alone", f"{JOB} --streams 1")
        kernels *= args.objects / len(args.models)
        objects = link_copies(args.models, args.objects, folder / "objects")
        whole, _, memory = run(command, objects, folder / "out", JOB)
        print(f"{args.objects} objects: {whole / args.objects:.3f} s each, and {memory:.0f} MB")
        print(f"The run: {whole:.1f} s, or {whole / kernels:.2f} times its kernels' time")
        print(f"Running again: {run(command, objects, folder / 'out', JOB)[0]:.2f} s", flush=True)

        for count in (args.small // 10, args.small) if args.small else ():
            small = folder / f"small{count}"
            small.mkdir()
            for number in range(count):
                (small / f"{number}.obj").write_text(f"v 0 0 0\nv 1 0 0\nv 0 1 {number}\nf 1 2 3\n")
            whole, _, memory = run(command, small, folder / f"out{count}", SMALL_JOB)
            again, _, _ = run(command, small, folder / f"out{count}", SMALL_JOB)
            print(f"{count} small objects: {whole:.1f} s and {memory:.0f} MB; again {again:.2f} s")


if __name__ == "__main__":
    main()
