#!/usr/bin/env python3
"""Mitsuba's side of mitsuba_path.py. Run alone, it goes from a scene's description to a picture.

usage: mitsuba_scene.py SCENE.json PICTURE.png
"""

import json
import sys
from typing import Any

import mitsuba as mi


def bsdf(material: dict[str, float]) -> dict[str, Any]:
    """What stands for a matt, metal or glass material of a scene file."""
    if "transmission" in material:
        return {"type": "dielectric", "int_ior": 1.5, "ext_ior": 1.0}
    side = {"type": "diffuse", "reflectance": material["color"]}
    if "metallic" in material:
        side = {"type": "principled", "metallic": 1.0, "base_color": material["color"]}
        side["roughness"] = material["roughness"]
    return {"type": "twosided", "bsdf": side}


def light(job: dict[str, Any]) -> dict[str, Any]:
    if "light" in job:
        return {"type": "point", "position": job["light"], "intensity": job["intensity"]}
    # The two renderers put the middle of a panorama in opposite directions.
    turn = mi.ScalarTransform4f().rotate([0, 1, 0], 180)
    return {"type": "envmap", "filename": job["sky"], "to_world": turn}


def floor(height: float, half_side: float, color: float) -> dict[str, Any]:
    place = mi.ScalarTransform4f().translate([0, height, 0]).rotate([1, 0, 0], -90).scale(half_side)
    return {"type": "rectangle", "to_world": place, "bsdf": bsdf({"color": color})}


def load(job: dict[str, Any]) -> Any:
    mi.set_variant(job["variant"])
    width, height = job["size"]
    return mi.load_dict(
        {
            "type": "scene",
            # Mitsuba counts the light as a vertex of the path.
            "integrator": {"type": "path", "max_depth": job["depth"] + 1},
            "sensor": {
                "type": "perspective",
                "fov": job["fov"],
                "fov_axis": "y",
                "to_world": mi.ScalarTransform4f().look_at(job["from"], job["at"], [0, 1, 0]),
                "film": {
                    "type": "hdrfilm",
                    "width": width,
                    "height": height,
                    "rfilter": {"type": "box"},
                },
                "sampler": {"type": "independent", "sample_count": job["spp"]},
            },
            "mesh": {
                "type": "ply",
                "filename": job["mesh"],
                "face_normals": True,
                "bsdf": bsdf(job["material"]),
            },
            "light": light(job),
        }
        | ({"floor": floor(**job["floor"])} if "floor" in job else {})
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with open(sys.argv[1], encoding="utf-8") as description:
        scene = load(json.load(description))
    mi.util.write_bitmap(sys.argv[2], mi.render(scene), write_async=False)
