"""Writes the DCD and XTC samples in this folder with MDTraj (`pip install mdtraj`).

NAME.txt holds the positions that MDTraj was given: a line for each frame, in angstroms.
"""

from pathlib import Path

import numpy as np
from mdtraj.formats import DCDTrajectoryFile, XTCTrajectoryFile
from numpy.typing import NDArray

FOLDER = Path(__file__).parent
FRAMES = 3


def solution(random: np.random.Generator) -> NDArray[np.float64]:
    """A chain whose steps grow and shrink, waters and lone ions: every kind of run in XTC."""
    steps = random.normal(size=(40, 3)) * np.geomspace(0.2, 3, 20).repeat(2)[:, None]
    chain = np.cumsum(np.concatenate([steps, steps[::-1] * 0.5]), axis=0)
    oxygens = random.uniform(-20, 20, (12, 1, 3))
    waters = oxygens + np.array([[0, 0, 0], [0.96, 0, 0], [-0.24, 0.93, 0]])
    return np.concatenate([chain, waters.reshape(-1, 3), random.uniform(-30, 30, (5, 3))])


def write(name: str, start: NDArray[np.float64], random: np.random.Generator) -> None:
    walk = np.cumsum(random.normal(0, 0.1, (FRAMES, *start.shape)), axis=0)
    # XTC keeps hundredths of an angstrom.
    frames = np.round(start + walk, 2)
    np.savetxt(FOLDER / f"{name}.txt", frames.reshape(FRAMES, -1), fmt="%.2f")
    with XTCTrajectoryFile(str(FOLDER / f"{name}.xtc"), "w") as xtc:
        xtc.write((frames / 10).astype(np.float32))
    with DCDTrajectoryFile(str(FOLDER / f"{name}.dcd"), "w") as dcd:
        cell = np.full((FRAMES, 3), 90, np.float32) if name == "solution" else None
        dcd.write(frames.astype(np.float32), cell_lengths=cell, cell_angles=cell)


def main() -> None:
    random = np.random.default_rng(7)
    write("solution", solution(random), random)
    # Too few atoms for XTC to pack.
    write("few", random.uniform(-5, 5, (4, 3)), random)
    # Three coordinates take more than 64 bits together, and then too many to be joined at all.
    for name, reach in [("wide", 5e4), ("vast", 2e5)]:
        pairs = random.uniform(-reach, reach, (8, 1, 3)) + random.normal(size=(8, 2, 3))
        write(name, pairs.reshape(-1, 3), random)


if __name__ == "__main__":
    main()
