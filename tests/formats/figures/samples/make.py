"""Writes the samples in this folder with other programs, and what those find into expected.json.

It needs `pip install ase gemmi laspy lazrs MDAnalysis mrcfile`, and DSSP's `mkdssp` on the path.
"""

import gzip
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import ase.io
import gemmi
import laspy
import MDAnalysis
import mrcfile
import numpy as np
from ase.calculators.vasp import VaspChargeDensity
from ase.constraints import FixAtoms
from ase.spacegroup import Spacegroup
from numpy.typing import NDArray

FOLDER = Path(__file__).parent
COMPLEX = FOLDER / "../../../../scenes/figures/3mht.pdb.gz"
CELL = np.array([[6.0, 0, 0], [1.5, 7.0, 0], [-1.0, 2.0, 8.0]])
# Each volume holds exp(-r²/2) about this point.
PEAK = np.array([3.0, 4.25, 4.5])

# In gridray's words and in MDAnalysis's, if those differ.
SELECTIONS = [
    "protein",
    "nucleic",
    "water|resname HOH",
    "ligand|resname SAH",
    "backbone and protein",
    "name CA CB and resid 10 to 40|name CA CB and resid 10:40",
    "resname ALA GLY or chain C|resname ALA GLY or chainID C",
    "not protein and not water|not (protein or resname HOH)",
    "name P or name CA and x < -20|name P or (name CA and prop x < -20)",
    "(name P or name CA) and x < -20|(name P or name CA) and prop x < -20",
    "element S P",
    "index 5 100 to 120|index 5 100:120",
    "beta >= 40|prop tempfactor >= 40",
    "70 < z <= 75|prop z > 70 and prop z <= 75",
    "name O*",
    "within 4 of resname SAH|resname SAH or around 4 resname SAH",
    "same residue as within 4 of resname SAH|byres (resname SAH or around 4 resname SAH)",
    "protein and within 3.5 of nucleic|protein and around 3.5 nucleic",
]


def described(atoms: Any) -> dict[str, Any]:
    cell = atoms.cell.tolist() if atoms.cell.rank else None
    return {"positions": atoms.positions.tolist(), "elements": list(atoms.symbols), "cell": cell}


def structures(random: np.random.Generator) -> dict[str, Any]:
    atoms = ase.Atoms("Ti2O3", scaled_positions=random.uniform(size=(5, 3)), cell=CELL, pbc=True)
    frames = [atoms.copy() for _ in range(3)]
    for seed, frame in enumerate(frames):
        frame.rattle(0.2, seed)
    ase.io.write(FOLDER / "oxide.xdatcar", frames, format="vasp-xdatcar")
    atoms.set_initial_charges([1.5, 1.5, -1, -1, -1])
    ase.io.write(FOLDER / "oxide.lmp", atoms, "lammps-data", atom_style="full", masses=True)
    atoms.set_constraint(FixAtoms([0]))
    ase.io.write(FOLDER / "oxide.poscar", atoms, format="vasp")
    peptide = MDAnalysis.Universe(COMPLEX).select_atoms("protein and resid 1:2")
    peptide.dimensions = [30, 40, 50, 80, 70, 60]
    peptide.write(FOLDER / "peptide.gro")
    gro = MDAnalysis.Universe(FOLDER / "peptide.gro")
    box = gro.trajectory.ts.triclinic_dimensions
    crystal = gemmi.read_small_structure(str(FOLDER / "quartz.cif"))
    sites = crystal.get_all_unit_cell_sites()
    quartz = ase.Atoms(
        [site.element.name for site in sites],
        scaled_positions=[np.mod(site.fract.tolist(), 1) for site in sites],
        cell=crystal.cell.parameters,
    )
    read = {
        "oxide.xdatcar": ase.io.read(FOLDER / "oxide.xdatcar", -1, "vasp-xdatcar"),
        "oxide.lmp": ase.io.read(FOLDER / "oxide.lmp", format="lammps-data"),
        "oxide.poscar": ase.io.read(FOLDER / "oxide.poscar", format="vasp"),
        "ethanol.sdf": ase.io.read(FOLDER / "ethanol.sdf"),
        "peptide.gro": ase.Atoms(peptide.elements, gro.atoms.positions, cell=box),
        "quartz.cif": quartz,
        "supercell": frames[0].repeat((2, 1, 3)),
    }
    return {name: described(atoms) for name, atoms in read.items()}


def blob(shape: tuple[int, ...], steps: Any, origin: Any = 0) -> NDArray[np.float64]:
    points = origin + np.moveaxis(np.indices(shape), 0, -1) @ steps
    values: NDArray[np.float64] = np.exp(-((points - PEAK) ** 2).sum(axis=-1) / 2)
    return values


def volumes(name: str, shape: tuple[int, int, int]) -> None:
    atom, steps = ase.Atoms("C", [PEAK], cell=CELL, pbc=True), CELL / np.array(shape)[:, None]
    origin = np.array([-0.5, 0.25, 0.75])
    ase.io.write(FOLDER / f"{name}.cube", atom, data=blob(shape, steps, origin), origin=origin)
    density = VaspChargeDensity(None)
    density.atoms, density.chg = [atom], [blob(shape, steps) / atom.get_volume()]
    density.write(str(FOLDER / f"{name}.chgcar"), format="chgcar")
    # Columns run along c, rows along a and sections along b, and none starts at 0.
    start = np.array([-1, 1, 2])
    with mrcfile.new(FOLDER / f"{name}.mrc", overwrite=True) as file:
        file.set_data(blob(shape, steps, start @ steps).transpose(1, 0, 2).astype(np.float32))
        header = file.header
        header.mapc, header.mapr, header.maps = 3, 1, 2
        header.nxstart, header.nystart, header.nzstart = start[[2, 0, 1]]
        header.mx, header.my, header.mz = shape
        header.cella, header.cellb = tuple(atom.cell.lengths()), tuple(atom.cell.angles())
    if name == "blob":
        grid = gemmi.read_ccp4_map(str(FOLDER / "blob.mrc"), setup=True).grid
        assert grid.interpolate_value(gemmi.Position(*PEAK)) > 0.85


def clouds(random: np.random.Generator) -> dict[str, Any]:
    expected = {}
    for name, version, layout in [("old.las", 2, 3), ("old.laz", 2, 1), ("new.laz", 4, 7)]:
        cloud = laspy.create(point_format=layout, file_version=f"1.{version}")
        cloud.header.scales, cloud.header.offsets = [0.01, 0.01, 0.001], [6e5, 5e6, 0]
        cloud.add_extra_dim(laspy.ExtraBytesParams("height", "int16", scales=[0.5], offsets=[3]))
        cloud.x, cloud.y, cloud.z = (random.uniform(-50, 50, (8, 3)) + [6e5, 5e6, 0]).T
        cloud.classification, cloud.synthetic = [2, 2, 6, 9, 2, 6, 2, 2], [1] * 8
        cloud.intensity, cloud.return_number = random.integers(1, [[60000], [6]], (2, 8))
        cloud.height = random.integers(-90, 90, 8)
        if layout > 1:
            cloud.red, cloud.green = [65535] * 8, [32896] * 8
        cloud.write(FOLDER / name)
        cloud = laspy.read(FOLDER / name)
        columns = {it: np.array(cloud[it]) for it in ["intensity", "return_number", "height"]}
        ranges = {name: [float(it.min()), float(it.max())] for name, it in columns.items()}
        expected[name] = {"positions": cloud.xyz.tolist(), "ranges": ranges}
    return expected


def space_groups() -> list[list[float]]:
    """For each, the images of a general site and the sum of |x + 2y + 3z|² over their fractions."""
    images = [
        Spacegroup(it).equivalent_sites([[0.0713, 0.1931, 0.3177]])[0] for it in range(1, 231)
    ]
    return [[len(sites), round(((sites @ [1, 2, 3]) ** 2).sum(), 5)] for sites in images]


def selections() -> dict[str, list[int]]:
    """The number of atoms, and the sum of their indices."""
    universe, expected = MDAnalysis.Universe(COMPLEX), {}
    for words in (selection.split("|") for selection in SELECTIONS):
        indices = universe.select_atoms(words[-1], periodic=False).indices
        expected[words[0]] = [len(indices), int(indices.sum())]
    return expected


def secondary_structure() -> str:
    lines = gzip.decompress(COMPLEX.read_bytes()).decode().splitlines(keepends=True)
    with tempfile.NamedTemporaryFile("w", suffix=".pdb") as file:
        file.writelines(it for it in lines if it.startswith(("HEADER", "CRYST1", "ATOM", "TER")))
        file.flush()
        report = subprocess.check_output(["mkdssp", "--output-format=dssp", file.name], text=True)
    rows = report.split("  #  RESIDUE")[1].splitlines()[1:]
    return "".join(row[16] for row in rows if row[13] != "!")


def main() -> None:
    random = np.random.default_rng(3)
    volumes("blob", (11, 13, 15))
    volumes("tiny", (2, 3, 4))
    expected = {
        "structures": structures(random),
        "clouds": clouds(random),
        "space_groups": space_groups(),
        "selections": selections(),
        "dssp": secondary_structure(),
    }
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in expected.items())
    (FOLDER / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
