"""Runs CUDA kernels on Heddle, an open GPU core.

>>> scale = heddle.compile("__global__ void scale(float *x, float by) { x[threadIdx.x] *= by; }")
>>> device = heddle.Device(lanes=16)
>>> x = device.upload(np.arange(4, dtype=np.float32))
>>> stats = device.launch(scale, grid=1, block=4, args=[x, 2.0])
>>> x.numpy()
array([0., 2., 4., 6.], dtype=float32)
"""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native

if TYPE_CHECKING:
    from ._device import Buffer, Device
    from ._errors import (
        ArgumentError,
        CompileError,
        HeddleError,
        HeddleWarning,
        InputError,
        KernelFault,
        Mismatch,
    )
    from ._kernel import Kernel, compile
    from ._results import Figure, Report, Stats
    from ._sweep import plot, sweep

__version__ = _native.VERSION
__all__ = [
    "ArgumentError",
    "Buffer",
    "CompileError",
    "Device",
    "Figure",
    "HeddleError",
    "HeddleWarning",
    "InputError",
    "Kernel",
    "KernelFault",
    "Mismatch",
    "Report",
    "Stats",
    "compile",
    "plot",
    "sweep",
]

if (_zig := find_spec("ziglang")) and _zig.origin:
    _native.offer_zig(Path(_zig.origin).with_name("zig"))


def __getattr__(name: str) -> Any:
    """The `heddle` command is in this package too, and must not wait for numpy and pandas."""
    from importlib import import_module

    if name in __all__:
        for part in ["_errors", "_results", "_kernel", "_device", "_sweep"]:
            if hasattr(module := import_module(f".{part}", __name__), name):
                return globals().setdefault(name, getattr(module, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
