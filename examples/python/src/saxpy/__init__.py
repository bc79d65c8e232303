"""A HIP kernel for numpy's arrays."""

import ctypes
import os
from pathlib import Path


def _load_installed_runtime() -> None:
    """Load the HIP runtime of the user's ROCm, which must have the major version of the kit's."""
    rocm = Path(os.environ.get("ROCM_PATH") or "/opt/rocm")
    runtime = rocm / "lib" / "libamdhip64.so.6"
    try:
        ctypes.CDLL(str(runtime))
    except OSError as error:
        raise ImportError(
            f"saxpy needs ROCm 6; set ROCM_PATH to its folder ({error})"
        ) from error


try:
    from ._core import device_count, runtime_version, saxpy
except ImportError:
    # The wheel has no runtime of its own, and the loader does not know where ROCm is.
    _load_installed_runtime()
    from ._core import device_count, runtime_version, saxpy

__all__ = ["device_count", "runtime_version", "saxpy"]
