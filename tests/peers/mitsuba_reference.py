#!/usr/bin/env python3
"""Describe a scene to both renderers, and render it with Mitsuba 3 for tests/rendering/mitsuba.rs.

usage: mitsuba_reference.py cornell|glass|rough SIDE SPP BATCHES [CornellBox-Original.obj]

Writes scene.toml and mitsuba-N.pfm into the current folder.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

import mitsuba as mi
import numpy as np
from numpy.typing import NDArray

Parts = dict[str, Any]
DEPTH = 8
# Mitsuba loses the light that rough facets scatter twice, so they are only as rough as keeps that
# below the noise. tests/rendering/microfacets.rs checks rougher ones.
ROUGHNESS = 0.1
EXPONENT = 1000


def rgb(*channels: float) -> Parts:
    return {"type": "rgb", "value": list(channels)}


def matt(*color: float) -> Parts:
    return {"type": "twosided", "bsdf": {"type": "diffuse", "reflectance": rgb(*color)}}


def metal(roughness: float, *color: float) -> Parts:
    bsdf = {"type": "principled", "metallic": 1.0, "roughness": roughness}
    return {"type": "twosided", "bsdf": bsdf | {"base_color": rgb(*color)}}


def ball(center: list[float], radius: float, **more: Parts) -> Parts:
    return {"type": "sphere", "center": center, "radius": radius, **more}


def floor() -> tuple[str, Parts]:
    corners = [[-3, 0, 3], [3, 0, 3], [3, 0, -3], [-3, 0, -3]]
    place = mi.ScalarTransform4f().rotate([1, 0, 0], -90).scale(3)
    ours = f"quad = [{{ vertices = {corners}, material = {{ color = [0.6, 0.5, 0.4] }} }}]\n"
    return ours, {"type": "rectangle", "to_world": place, "bsdf": matt(0.6, 0.5, 0.4)}


def write_pfm(name: str, pixels: NDArray[Any]) -> None:
    header = f"PF\n{pixels.shape[1]} {pixels.shape[0]}\n-1.0\n".encode()
    Path(name).write_bytes(header + pixels[::-1].astype("<f4").tobytes())


def cornell(file: Path) -> tuple[str, Parts]:
    """Reads the OBJ and MTL files without gridray's help."""
    library = re.sub(r"Ns +\S+", f"Ns {EXPONENT}", file.with_suffix(".mtl").read_text())
    Path(file.name).write_bytes(file.read_bytes())
    Path(file.name).with_suffix(".mtl").write_text(library)
    materials: dict[str, dict[str, list[float]]] = {}
    for words in map(str.split, library.splitlines()):
        if words[:1] == ["newmtl"]:
            material = materials[words[1]] = {}
        elif words[:1] in (["Kd"], ["Ks"], ["Ke"], ["Ns"]):
            material[words[0]] = [float(word) for word in words[1:4]]
    groups: dict[str, str] = {}
    for words in map(str.split, file.read_text().splitlines()):
        if words[:1] == ["usemtl"]:
            name = words[1]
        elif words[:1] == ["v"]:
            groups[name] = groups.get(name, "") + " ".join(words) + "\n"
        elif words[:1] == ["f"]:
            count = groups[name].count("v")
            groups[name] += f"f {' '.join(str(count + 1 + int(word)) for word in words[1:])}\n"
    theirs = {}
    for name, text in groups.items():
        Path(f"{name}.obj").write_text(text)
        terms = materials[name]
        roughness = (2 / (terms["Ns"][0] + 2)) ** 0.25
        bsdf = metal(roughness, *terms["Ks"]) if any(terms["Ks"]) else matt(*terms["Kd"])
        shape = {"type": "obj", "filename": f"{name}.obj", "face_normals": True, "bsdf": bsdf}
        if any(terms["Ke"]):
            shape["emitter"] = {"type": "area", "radiance": rgb(*terms["Ke"])}
        theirs[name] = shape
    return f"model = [{{ file = {json.dumps(file.name)} }}]\n", theirs


def sky(turns: NDArray[Any], downs: NDArray[Any]) -> NDArray[Any]:
    """A blue sky with a low sun, at so many turns from -z to +x and half turns down from +y."""
    around, down = np.meshgrid(2 * np.pi * turns, np.pi * downs)
    way = np.stack([np.sin(down) * np.sin(around), np.cos(down), -np.sin(down) * np.cos(around)], 2)
    sun = np.exp(12 * (way @ np.array([0.64, 0.6, -0.48]) - 1))[..., None]
    return np.asarray((0.6 + 0.4 * way[..., 1:2]) * [0.3, 0.45, 0.8] + sun * [9, 7, 4], np.float32)


def glass() -> tuple[str, Parts]:
    # The two put the pixels of a panorama in different places.
    turns = (np.arange(256) + 0.5) / 256
    write_pfm("sky.pfm", sky(turns - 0.5, (np.arange(128) + 0.5) / 128))
    ours, ground = floor()
    ours += """environment = { image = "sky.pfm" }
    sphere = [{ center = [-0.6, 0.81, 0], radius = 0.8, material = { transmission = 1 } }]
    [[box]]
    min = [0.4, 0.1, 0]
    max = [1.2, 0.9, 0.8]
    material = { transmission = 1, ior = 1.33 }
    """
    place = mi.ScalarTransform4f().translate([0.8, 0.5, 0.4]).scale(0.4)
    clear = {"type": "dielectric", "ext_ior": 1.0}
    return ours, {
        "sky": {"type": "envmap", "bitmap": mi.Bitmap(sky(turns, np.linspace(0, 1, 128)))},
        "floor": ground,
        "ball": ball([-0.6, 0.81, 0], 0.8, bsdf=clear | {"int_ior": 1.5}),
        "block": {"type": "cube", "to_world": place, "bsdf": clear | {"int_ior": 1.33}},
    }


def rough() -> tuple[str, Parts]:
    """Rough metal and glass, under three kinds of light at once."""
    ours, ground = floor()
    ours += f"""environment = {{ color = [0.1, 0.15, 0.2] }}
    point_light = [{{ position = [2, 3, 3], intensity = 9 }}]
    [[sphere]]
    center = [-0.7, 0.61, 0]
    radius = 0.6
    material = {{ color = [0.9, 0.6, 0.3], metallic = 1, roughness = {ROUGHNESS} }}
    [[sphere]]
    center = [0.7, 0.61, 0]
    radius = 0.6
    material = {{ transmission = 1, roughness = {ROUGHNESS} }}
    [[sphere]]
    center = [0, 2, -1]
    radius = 0.6
    material = {{ color = 0, emission = [4, 3, 2] }}
    """
    frosted = {"type": "roughdielectric", "distribution": "ggx", "alpha": ROUGHNESS**2}
    glow = {"type": "area", "radiance": rgb(4, 3, 2)}
    return ours, {
        "sky": {"type": "constant", "radiance": rgb(0.1, 0.15, 0.2)},
        "point": {"type": "point", "position": [2, 3, 3], "intensity": rgb(9, 9, 9)},
        "floor": ground,
        "gold": ball([-0.7, 0.61, 0], 0.6, bsdf=metal(ROUGHNESS, 0.9, 0.6, 0.3)),
        "frosted": ball([0.7, 0.61, 0], 0.6, bsdf=frosted | {"int_ior": 1.5, "ext_ior": 1.0}),
        "lamp": ball([0, 2, -1], 0.6, bsdf=matt(0, 0, 0), emitter=glow),
    }


def main(name: str, side: int, spp: int, batches: int, files: list[str]) -> None:
    mi.set_variant("scalar_rgb")
    ours, theirs = cornell(Path(files[0])) if files else {"glass": glass, "rough": rough}[name]()
    eye, target = [0, 1, 3.9], [0, 1, 0]
    Path("scene.toml").write_text(
        f'render = {{ integrator = "path", size = [{side}, {side}], depth = {DEPTH} }}\n'
        f"camera = {{ from = {eye}, at = {target}, fov = 40 }}\n{ours}",
        encoding="utf-8",
    )
    sensor = {
        "type": "perspective",
        "fov": 40,
        "to_world": mi.ScalarTransform4f().look_at(eye, target, [0, 1, 0]),
        "film": {"type": "hdrfilm", "width": side, "height": side, "rfilter": {"type": "box"}},
        # Independent samples would leave the edge of a lamp noisier than the whole room.
        "sampler": {"type": "multijitter", "sample_count": spp},
    }
    # Mitsuba counts the light as a vertex of the path.
    integrator = {"type": "path", "max_depth": DEPTH + 1, "block_size": 8}
    scene = mi.load_dict({"type": "scene", "integrator": integrator, "sensor": sensor, **theirs})
    for batch in range(batches):
        write_pfm(f"mitsuba-{batch}.pfm", np.array(mi.render(scene, spp=spp, seed=batch)))


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]), sys.argv[5:])
