"""Timing one job on both sides, and comparing the answers."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import gridray as gr
import torch
import warp as wp

import kernels
from scenes import Triangles

RUNS = 15
# Rays that graze an outline may go either way; more than this share means different work.
MOST_DIFFERING = 2e-3

Call = Callable[[], Any]


@dataclass
class Contest:
    device: str
    data: Path
    # Counts of rays, worlds and points are multiplied by this.
    scale: float
    has_agreed: bool = True

    @property
    def builders(self) -> tuple[str, ...]:
        return ("sah",) if self.device == "cpu" else ("lbvh", "cubql", "sah")

    def count(self, usual: int, multiple: int = 1) -> int:
        return max(1, round(usual * self.scale / multiple)) * multiple

    def tensor(self, array: Any) -> torch.Tensor:
        return torch.as_tensor(array, device=self.device).contiguous()

    def empty(self, *shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        return torch.empty(shape, dtype=dtype, device=self.device)

    def scene(self, mesh: Triangles, worlds: int = 1) -> gr.Scene:
        scene = gr.Scene(self.device, worlds=worlds)
        scene.add(gr.Mesh(*mesh))
        return scene

    def warp_mesh(self, mesh: Any, builder: str) -> Any:
        vertices = wp.from_torch(self.tensor(mesh[0]), dtype=wp.vec3)
        return wp.Mesh(
            vertices, wp.from_torch(self.tensor(mesh[1]).ravel()), bvh_constructor=builder
        )

    def launch(self, kernel: Any, size: Any, *arguments: Any) -> None:
        wp.launch(kernel, size, arguments, device=self.device, block_dim=64)

    def warp_cast(self, mesh: Any, origins: torch.Tensor, directions: torch.Tensor) -> torch.Tensor:
        t, face = self.empty(len(origins)), self.empty(len(origins), dtype=torch.int32)
        self.launch(kernels.cast, len(t), mesh.id, origins, directions, t, face)
        return t

    def wait(self) -> None:
        if self.device != "cpu":
            torch.cuda.synchronize()

    def whole_call(self, call: Call) -> float:
        """Seconds by the wall clock, until the answer is finished."""
        self.wait()
        start = time.perf_counter()
        call()
        self.wait()
        return time.perf_counter() - start

    def kernel_time(self, call: Call) -> float:
        """Seconds between events on the GPU, which is kept busy while the call is queued."""
        if self.device == "cpu":
            return self.whole_call(call)
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        torch.cuda._sleep(2_000_000)
        start.record()
        call()
        end.record()
        self.wait()
        return float(start.elapsed_time(end)) / 1e3

    def run(
        self,
        name: str,
        ours: Call,
        theirs: dict[str, Call],
        tolerance: float | None,
        clock: Callable[[Call], float] | None = None,
    ) -> None:
        """Prints a row. Calls give arrays that should agree within `tolerance`, if there is one."""

        def seconds(call: Call) -> float:
            times = [(clock or self.whole_call)(call) for _ in range(2)]
            runs = RUNS if times[1] < 0.05 else 3
            return median((clock or self.whole_call)(call) for _ in range(runs))

        own = seconds(ours)
        peer, builder = min((seconds(call), builder) for builder, call in theirs.items())
        differing = ""
        if tolerance is not None:
            first, second = (
                self.tensor(call()).ravel().float() for call in (ours, theirs[builder])
            )
            share = float((~torch.isclose(first, second, rtol=0, atol=tolerance)).float().mean())
            self.has_agreed &= share <= MOST_DIFFERING
            differing = f"{share:.4%}"
        times = f"{own * 1e3:.3f} | {peer * 1e3:.3f} ({builder})"
        print(f"| {name} | {times} | {peer / own:.2f} | {differing} |", flush=True)
