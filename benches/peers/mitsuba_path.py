#!/usr/bin/env python3
"""Time gridray's path tracer beside Mitsuba 3's (pip install mitsuba numpy).

Both read the same mesh, and have the same camera, light, material, path length and box filter.
The exit status is 1 if the two pictures differ in their mean by more than 1%, beyond three standard
errors. Those matter only where a mirror or glass catches the sun.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from math import hypot, sqrt
from pathlib import Path
from statistics import median
from typing import Any

import drjit as dr
import mitsuba as mi
import mitsuba_scene
import numpy as np
from numpy.typing import NDArray

Json = dict[str, Any]
Pixels = NDArray[np.float64]

SPONZA: Json = {"case": "sponza", "from": [-14, 4, 0.5], "at": [10, 5, -0.3], "fov": 60}
CONFERENCE: Json = {
    "case": "conference",
    "from": [1610, 356, -322],
    "at": [0, 200, -300],
    "fov": 60,
}
DRAGON: Json = {
    "case": "dragon",
    "from": [0.061, 0.205, 0.222],
    "at": [-0.006, 0.125, -0.005],
    "fov": 40,
}
# Without a floor, most rays would see nothing but the sky.
DRAGON["floor"] = {"height": 0.0527, "half_side": 5, "color": 0.5}
MATT: Json = {"material": {"color": 0.7}, "depth": 5}
# Mitsuba loses the light that facets scatter twice. That would show in a rougher metal, and sooner
# in a room, where it adds up over many bounces.
METAL: Json = {"material": {"color": 0.7, "metallic": 1, "roughness": 0.2}, "depth": 16}
GLOSSY: Json = METAL | {"material": METAL["material"] | {"roughness": 0.1}}
GLASS: Json = {"material": {"transmission": 1}, "depth": 16}
# Those without a light are under the sky.
JOBS: dict[str, Json] = {
    "sponza": SPONZA | MATT | {"light": [0, 12, 0], "intensity": 300},
    "conference": CONFERENCE | MATT | {"light": [300, 550, -200], "intensity": 5e5},
    "metal": DRAGON | METAL,
    "glass": DRAGON | GLASS,
    "glossy": SPONZA | GLOSSY,
}
SKY = "env/kloppenheim_05_1k.hdr"
SEEDS = [1, 2, 3]
WARM_RUNS = 3


def run(command: list[str], caches: Path) -> tuple[str, float]:
    """A command's output and wall time, with all compiled kernels cached under `caches`."""
    caches.mkdir(exist_ok=True)
    places = {"HOME": caches, "CUDA_CACHE_PATH": caches / "cuda", "OPTIX_CACHE_PATH": caches}
    environment = os.environ | {name: str(place) for name, place in places.items()}
    start = time.perf_counter()
    try:
        done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    if done.returncode != 0:
        sys.exit(done.stderr.strip() or f"{command[0]} ended with status {done.returncode}")
    return done.stdout, time.perf_counter() - start


def describe(arguments: argparse.Namespace, name: str, folder: Path) -> Json:
    """Writes the job's mesh and both renderers' scene files."""
    job = JOBS[name] | {"spp": arguments.spp, "size": arguments.size, "variant": arguments.variant}
    if arguments.no_floor:
        job.pop("floor", None)
    job["mesh"] = str(folder.parent / "meshes" / job["case"] / "mesh.ply")
    job["sky"] = str(Path(arguments.data, SKY).absolute())
    export = [arguments.gridray, "bench", "--device", arguments.device, "--size", "8x8"]
    export += ["--data", arguments.data, "--export", str(folder.parent / "meshes"), job["case"]]
    run(export, folder.parent / "own")
    (folder / "job.json").write_text(json.dumps(job))
    light = "environment = {{ image = {sky} }}"
    if "light" in job:
        light = "point_light = [{{ position = {light}, intensity = {intensity} }}]"
    values = {key: json.dumps(value, ensure_ascii=False) for key, value in job.items()}
    values["material"] = ", ".join(f"{key} = {value}" for key, value in job["material"].items())
    text = """render = {{ integrator = "path", size = {size}, spp = {spp}, depth = {depth} }}
    camera = {{ from = {from}, at = {at}, up = [0, 1, 0], fov = {fov} }}
    model = [{{ file = {mesh}, material = {{ {material} }} }}]
    """
    text = (text + light).format_map(values)
    if floor := job.get("floor"):
        half, height = floor["half_side"], floor["height"]
        corners = [[x * half, height, z * half] for x, z in ((-1, -1), (-1, 1), (1, 1), (1, -1))]
        text += f"\nquad = [{{ vertices = {corners}, material.color = {floor['color']} }}]"
    (folder / "job.toml").write_text(text, encoding="utf-8")
    return job


def summarize(job: Json, pictures: list[Pixels], seconds: list[float]) -> Json:
    """Noise is the variance between seeds: plain, and relative to each pixel's own square."""
    mean, variance = np.mean(pictures, axis=0), np.var(pictures, axis=0, ddof=1)
    return {
        "samples_per_second": job["size"][0] * job["size"][1] * job["spp"] / median(seconds),
        "mean": float(mean.mean()),
        "error": sqrt(variance.mean() / (len(pictures) * job["size"][0] * job["size"][1])),
        "variance": float(variance.mean()),
        "relative_variance": float((variance / (mean**2 + (0.1 * mean.mean()) ** 2)).mean()),
    }


def trace_ours(command: list[str], job: Json, folder: Path) -> Json:
    pictures, seconds = [], []
    for seed in SEEDS:
        file = folder / "seed.pfm"
        said, _ = run([*command, "--seed", str(seed), "-o", str(file)], folder.parent / "own")
        value, unit = re.findall(r"trace ([\d.]+) (m?s)", said)[-1]
        seconds.append(float(value) / (1e3 if unit == "ms" else 1))
        pictures.append(np.frombuffer(file.read_bytes().split(b"\n", 3)[3], "<f4").astype(float))
    return summarize(job, pictures, seconds)


def trace_theirs(job: Json) -> Json:
    """On a GPU only the kernels are timed, not Dr.Jit's tracing and compiling."""
    scene = mitsuba_scene.load(job)
    pictures, seconds = [], []
    with dr.scoped_set_flag(dr.JitFlag.KernelHistory, True):
        for seed in SEEDS:
            dr.kernel_history_clear()
            start = time.perf_counter()
            pictures.append(np.array(mi.render(scene, seed=seed), dtype=float))
            wall = time.perf_counter() - start
            kernels = sum(kernel["execution_time"] for kernel in dr.kernel_history()) / 1e3
            seconds.append(kernels or wall)
    return summarize(job, pictures, seconds)


def start_to_picture(command: list[str], caches: Path) -> Json:
    seconds = [run(command, caches)[1] for _ in range(1 + WARM_RUNS)]
    return {"cold_seconds": seconds[0], "warm_seconds": median(seconds[1:])}


def measure(arguments: argparse.Namespace, name: str, folder: Path) -> Json:
    folder.mkdir()
    job = describe(arguments, name, folder)
    ours = [arguments.gridray, str(folder / "job.toml"), "--device", arguments.device]
    theirs = [sys.executable, mitsuba_scene.__file__, str(folder / "job.json")]
    png = str(folder / "job.png")
    results = {"gridray": trace_ours(ours, job, folder), "mitsuba": trace_theirs(job)}
    if "light" in job:
        results["gridray"] |= start_to_picture([*ours, "-o", png], folder / "ours")
        results["mitsuba"] |= start_to_picture([*theirs, png], folder / "theirs")
    return results


def report(name: str, results: Json) -> None:
    theirs = results["mitsuba"]
    for side, result in results.items():
        ratio = {key: result[key] / theirs[key] for key in result}
        line = f"{name:11} {side:8} {result['samples_per_second'] / 1e6:7.1f} million samples/s"
        line += f" ({ratio['samples_per_second']:.2f}x), mean {ratio['mean']:.4f}x"
        line += f" +- {result['error'] / theirs['mean']:.4f}"
        line += f", variance {ratio['variance']:.2f}x, relative {ratio['relative_variance']:.2f}x"
        if "warm_seconds" in result:
            line += f", to picture {result['warm_seconds']:.2f} s warm"
            line += f", {result['cold_seconds']:.2f} s cold"
        print(line, flush=True)


def means_agree(ours: Json, theirs: Json) -> bool:
    noise = 3 * hypot(ours["error"], theirs["error"])
    return bool(abs(ours["mean"] - theirs["mean"]) <= 0.01 * theirs["mean"] + noise)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help=f"default: {' '.join(JOBS)}")
    parser.add_argument("--data", required=True, help="the folder that `gridray bench` reads")
    parser.add_argument("--gridray", default="target/release/gridray")
    parser.add_argument("--device", default="gpu:0")
    parser.add_argument("--variant", default="cuda_ad_rgb")
    parser.add_argument("--size", type=int, nargs=2, default=[1920, 1080])
    parser.add_argument("--spp", type=int, default=64)
    parser.add_argument("--no-floor", action="store_true", help="the dragon alone in the sky")
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    arguments = parser.parse_args()
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.jobs:
            results[name] = measure(arguments, name, Path(folder) / name)
            report(name, results[name])
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=2))
    return int(not all(means_agree(job["gridray"], job["mitsuba"]) for job in results.values()))


if __name__ == "__main__":
    sys.exit(main())
