"""Writes the made-up inputs of the gallery (`pip install numpy laspy lazrs`).

3mht.pdb.gz is not among them: it is entry 3MHT of the Protein Data Bank, which is under CC0.
"""

import gzip
from pathlib import Path

import laspy
import numpy as np
from numpy.typing import NDArray

FOLDER = Path(__file__).parent
BOHR = 0.5291772109


def save(name: str, lines: list[str]) -> None:
    (FOLDER / name).write_bytes(gzip.compress("\n".join([*lines, ""]).encode(), mtime=0))


def benzene() -> None:
    """One of the two highest occupied orbitals, as Hückel's sum of Slater's 2p orbitals."""
    angles = np.arange(6) * np.pi / 3
    ring = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1) / BOHR
    shape, step = np.array([32, 32, 24]), 0.45
    origin = -step * (shape - 1) / 2
    points = origin + step * np.moveaxis(np.indices(tuple(shape)), 0, -1)
    values = np.zeros(shape)
    for carbon, weight in zip(1.39 * ring, np.cos(angles) / np.sqrt(3), strict=True):
        distance = np.linalg.norm(points - carbon, axis=-1)
        values += weight * np.sqrt(1.625**5 / np.pi) * points[..., 2] * np.exp(-1.625 * distance)

    def row(first: int, numbers: NDArray[np.float64]) -> str:
        return f"{first:5}" + "".join(f"{number:12.6f}" for number in numbers)

    lines = ["Benzene", "Highest occupied orbital", row(12, origin)]
    lines += [row(count, axis) for count, axis in zip(shape, step * np.eye(3), strict=True)]
    for number, radius in [(6, 1.39), (1, 2.48)]:
        lines += [row(number, np.append(number, place)) for place in radius * ring]
    lines += ["".join(f"{value:13.3E}" for value in six) for six in values.reshape(-1, 6)]
    save("benzene.cube.gz", lines)


def grains(random: np.random.Generator) -> None:
    """Grains of copper, with each atom's energy from its neighbours as Finnis and Sinclair do."""
    box, spacing = np.array([72.0, 54.0, 24.0]), 3.615
    seeds = random.uniform(0, 1, (6, 3)) * box * [1, 1, 0]
    cells = np.moveaxis(np.indices((40, 40, 8)), 0, -1).reshape(-1, 1, 3) - [20, 20, 0]
    basis = np.array([[0, 0, 0], [0, 0.5, 0.5], [0.5, 0, 0.5], [0.5, 0.5, 0]])
    lattice = spacing * (cells + basis).reshape(-1, 3) + [0, 0, 0.9]
    atoms = np.zeros((0, 3))
    for index, seed in enumerate(seeds):
        cos, sin = np.cos(0.67 * index), np.sin(0.67 * index)
        own = seed + lattice @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        own = own[((own > 0) & (own < box)).all(axis=1)]
        own = own[np.linalg.norm(own[:, None] - seeds, axis=-1).argmin(axis=1) == index]
        apart = [np.linalg.norm(atoms - atom, axis=1).min(initial=9) > 2.1 for atom in own]
        atoms = np.concatenate([atoms, own[apart]])
    lines = ["ITEM: TIMESTEP", "0", "ITEM: NUMBER OF ATOMS", str(len(atoms))]
    lines += ["ITEM: BOX BOUNDS ff ff ff", *(f"0 {side}" for side in box)]
    lines += ["ITEM: ATOMS id type x y z c_pe"]
    for index, (x, y, z) in enumerate(atoms):
        strain = np.delete(np.linalg.norm(atoms - [x, y, z], axis=1), index) / 2.556 - 1
        energy = 0.0855 * np.exp(-10.96 * strain).sum()
        energy -= 1.224 * np.sqrt(np.exp(-4.556 * strain).sum())
        lines.append(f"{index + 1} 1 {x:.2f} {y:.2f} {z:.2f} {energy:.2f}")
    save("grains.dump.gz", lines)


def village(random: np.random.Generator) -> None:
    """An aerial survey of a river, a road, houses and trees, a point to each square metre."""
    x, y = np.indices((240, 160)).reshape(2, -1) + random.uniform(-0.1, 0.1, (2, 240 * 160))
    bank = np.abs(y - 45 - 16 * np.sin(x / 35))
    z = np.maximum(bank - 9, 0) * (0.1 + 0.04 * np.sin(x / 28))
    classes = np.select([bank < 9, np.abs(y - 105) < 3], [9, 11], 2)
    ground = z.copy()
    for middle in range(25, 230, 27):
        across = np.abs(y - (120 if middle % 2 else 90))
        roof = (np.abs(x - middle) < 8) & (across < 6)
        z[roof], classes[roof] = z[roof].mean() + 8 - 0.6 * across[roof], 6
    for east, north, radius in random.uniform([6, 6, 3], [234, 154, 6], (150, 3)):
        depth = radius**2 - (x - east) ** 2 - (y - north) ** 2
        crown = depth > 0
        if (classes[crown] == 2).all():
            z[crown] += 2 + 1.5 * np.sqrt(depth[crown]) * random.uniform(0.6, 1, crown.sum())
            classes[crown] = 5
    # Some pulses reach the ground under trees, and others the walls.
    raised, walls = z > ground, classes == 6
    heights = ground[walls] + (z - ground)[walls] * random.uniform(0, 0.9, (3, walls.sum()))
    x, y = (np.concatenate([axis, axis[raised], np.tile(axis[walls], 3)]) for axis in (x, y))
    z = np.concatenate([z, ground[raised], heights.ravel()])
    classes = np.concatenate([classes, np.full(raised.sum(), 2), np.full(heights.size, 6)])
    cloud = laspy.create(point_format=0, file_version="1.2")
    cloud.header.scales, cloud.header.offsets = [0.05] * 3, [500_000, 5_000_000, 0]
    cloud.x, cloud.y, cloud.z = x + 500_000, y + 5_000_000, z + 300
    cloud.classification = classes
    cloud.write(FOLDER / "village.laz")


if __name__ == "__main__":
    benzene()
    grains(np.random.default_rng(5))
    village(np.random.default_rng(1))
