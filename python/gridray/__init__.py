"""Watertight ray casting on the CPU and on NVIDIA GPUs, with the same bits on both.

    import gridray as gr

    scene = gr.Scene()
    scene.add(gr.Mesh(vertices, faces))
    hits = scene.cast(origins, directions)

Arrays may be NumPy's, PyTorch's, CuPy's or JAX's, and results have their type and device.
docs/python.md is the reference.
"""

from ._dataset import DatasetSummary, dataset
from ._hits import Hits
from ._image import Image
from ._instances import Instance
from ._mesh import Mesh
from ._native import VERSION as __version__
from ._scene import Scene
from ._sensors import Camera, Lidar

__all__ = [
    "Camera",
    "DatasetSummary",
    "Hits",
    "Image",
    "Instance",
    "Lidar",
    "Mesh",
    "Scene",
    "__version__",
    "dataset",
]
