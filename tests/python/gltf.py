"""Writing small glTF files."""

import base64
import json
from pathlib import Path
from typing import Any

import numpy as np
from oracles import Shape

_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_COMPONENTS = {"float32": 5126, "uint32": 5125, "uint16": 5123}


class Gltf:
    def __init__(self) -> None:
        self.document: dict[str, Any] = {"asset": {"version": "2.0"}}

    def add(self, kind: str, **item: Any) -> int:
        self.document.setdefault(kind, []).append(item)
        return len(self.document[kind]) - 1

    def array(self, values: Any, dtype: str = "float32") -> int:
        rows = np.asarray(values, dtype).reshape(len(values), -1)
        uri = "data:application/octet-stream;base64," + base64.b64encode(rows.tobytes()).decode()
        buffer = self.add("buffers", byteLength=rows.nbytes, uri=uri)
        view = self.add("bufferViews", buffer=buffer, byteLength=rows.nbytes)
        kind = {"componentType": _COMPONENTS[dtype], "type": _TYPES[rows.shape[1]]}
        limits = {"min": rows.min(0).tolist(), "max": rows.max(0).tolist()}
        return self.add("accessors", bufferView=view, count=len(rows), **kind, **limits)

    def mesh(self, shape: Shape, material: dict[str, Any] | None = None, **attributes: int) -> int:
        """Both sides of its faces are seen."""
        primitive = {
            "attributes": {"POSITION": self.array(shape[0]), **attributes},
            "indices": self.array(np.ravel(shape[1]), "uint32"),
            "material": self.add("materials", doubleSided=True, **material or {}),
        }
        return self.add("meshes", primitives=[primitive])

    def save(self, path: Path) -> Path:
        nodes = self.document["nodes"]
        children = {child for node in nodes for child in node.get("children", ())}
        scene = {"nodes": sorted(set(range(len(nodes))) - children)}
        path.write_text(json.dumps({**self.document, "scenes": [scene]}))
        return path
