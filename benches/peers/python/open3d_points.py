#!/usr/bin/env python3
"""Times point queries on the CPU beside Open3D, on all threads, and counts the wrong signs of each.

It needs gridray and Open3D (pip install . open3d-cpu). The exit status is 1 if distances differ.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gridray as gr
import numpy as np
import open3d

import scenes


def both(mesh: scenes.Triangles) -> tuple[gr.Scene, Any]:
    ours, theirs = gr.Scene("cpu"), open3d.t.geometry.RaycastingScene()
    ours.add(gr.Mesh(*mesh))
    theirs.add_triangles(mesh.vertices, mesh.faces.astype(np.uint32))
    return ours, theirs


def seconds(call: Callable[[Any], Any], points: scenes.Array) -> float:
    """The median of three runs. The first call builds what the others use."""
    call(points[:1])
    times = []
    for _ in range(3):
        start = time.perf_counter()
        call(points)
        times.append(time.perf_counter() - start)
    return sorted(times)[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds meshes/")
    parser.add_argument("--points", type=int, default=1 << 20)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "a mesh is not closed")
    dragon = scenes.dragon(arguments.data)
    ours, theirs = both(dragon)
    print("| Job | gridray, s | Open3D, s | Ratio |\n|---|---:|---:|---:|")
    for name, spread in (("near", scenes.near_surface), ("box", scenes.through_box)):
        points = spread(dragon, arguments.points)
        pairs: dict[str, tuple[Callable[[Any], Any], ...]] = {
            "closest": (ours.closest_point, theirs.compute_closest_points),
            "signed distance": (ours.signed_distance, theirs.compute_signed_distance),
        }
        for job, calls in pairs.items():
            own, peer = (seconds(call, points) for call in calls)
            print(f"| {job}, {name} | {own:.2f} | {peer:.2f} | {peer / own:.2f} |", flush=True)
        some = points[:50_000]
        gaps = ours.closest_point(some).distance - theirs.compute_distance(some).numpy()
        if np.abs(gaps).max() > 1e-4 * dragon.size:
            sys.exit("the distances differ")

    mesh, solid = scenes.blocks()
    points, inside = scenes.points_among(solid, 1 << 20)
    ours, theirs = both(mesh)
    answers = ours.contains(points), theirs.compute_occupancy(points).numpy() > 0
    own, peer = (int((answer != inside).sum()) for answer in answers)
    print(f"| Wrong signs among {len(points):,} points | {own} | {peer} | |")


if __name__ == "__main__":
    main()
