"""Each test that takes `device` runs on the CPU, and on the GPU if there is one."""

import os
import sysconfig
from functools import cache
from pathlib import Path

import gridray as gr
import numpy as np
import pytest

# JAX would otherwise take most of the GPU's memory from the other frameworks.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("OPENCV_IO_ENABLE_OPENEXR", "1")

PROGRAM = Path(sysconfig.get_path("scripts")) / "gridray"


@cache
def why_no_gpu() -> str | None:
    try:
        gr.Scene("cuda")
    except RuntimeError as error:
        return str(error)
    return None


@pytest.fixture
def gpu() -> str:
    if reason := why_no_gpu():
        if os.environ.get("GRIDRAY_REQUIRE_GPU"):
            pytest.fail(reason)
        pytest.skip(f"needs a GPU: {reason}")
    return "cuda"


@pytest.fixture(params=["cpu", "cuda"])
def device(request: pytest.FixtureRequest) -> str:
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")


@pytest.fixture
def random() -> np.random.Generator:
    return np.random.default_rng(7)
