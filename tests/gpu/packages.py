"""CuPy's and NVIDIA's own packages, on a machine without a GPU.

As a script it unpacks, into the folder that it is given, what `test_packages.py` needs of them.
"""

import ctypes
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

# NVIDIA's nvmath-python declares cuBLAS's functions, in a wheel far smaller than the library's.
PACKAGES = [
    "cupy-cuda13x>=14,<15",
    "cuda-pathfinder",
    "nvidia-cudnn-frontend",
    "nvidia-cuda-runtime>=13,<14",
    "nvmath-python",
]
ENDINGS = ".py", "linux-gnu.so", ".json", "METADATA", "library_types.h"


def fetched(pattern):
    """The first such file on the import path, or None."""
    return next((path for entry in sys.path for path in Path(entry).glob(pattern)), None)


def load_empty_library(path, bodies):
    """Others then find it by its name. `bodies` are C, in which `out` is the first argument."""
    source = "".join(f"int {name}(void **out) {{ {body} }}" for name, body in bodies.items())
    options = "-shared", "-fPIC", f"-Wl,-soname,{path.name},--default-symver"
    subprocess.run(["g++", "-xc", "-", *options, "-o", path], input=source, text=True, check=True)
    ctypes.CDLL(str(path))


def main(folder):
    shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--dest", scratch]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, *PACKAGES], check=True)
        for path in Path(scratch).iterdir():
            endings = ".pxd" if path.name.startswith("nvmath") else ENDINGS
            with zipfile.ZipFile(path) as wheel:
                wheel.extractall(folder, [n for n in wheel.namelist() if n.endswith(endings)])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
