import os
from ctypes.util import find_library
from pathlib import Path

import bitray
import pytest
from support import skip_unless_required

# MuJoCo reads this as it is first imported.
if find_library("OSMesa"):
    os.environ["MUJOCO_GL"] = "osmesa"


def open_or_skip(name):
    try:
        return bitray.open_device(name)
    except bitray.UnavailableError as error:
        skip_unless_required(name, str(error))


@pytest.fixture(params=["oracle", "cpu", "vulkan", "cuda"])
def backend(request):
    return open_or_skip(request.param)


@pytest.fixture
def cuda():
    return open_or_skip("cuda")


@pytest.fixture
def data():
    if not os.environ.get("BITRAY_TEST_DATA"):
        skip_unless_required("data", "BITRAY_TEST_DATA is not set")
    return Path(os.environ["BITRAY_TEST_DATA"])
