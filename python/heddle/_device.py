"""A GPU, and the arrays in its memory."""

import json
import math
import operator
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._errors import ArgumentError, HeddleWarning, InputError, from_details, translated
from ._kernel import Kernel, StrPath
from ._results import Report, Stats

Setting = int | str | bool
Extent = int | Sequence[int]
Backend = Literal["rtl", "model", "verilator", "rust-hdl", "board"]


def as_settings(keys: Mapping[str, object]) -> list[str]:
    """As `--set` takes them."""
    return [
        f"{key}={str(value).lower() if isinstance(value, bool | np.bool_) else value}"
        for key, value in keys.items()
    ]


def from_setting(text: str) -> Setting:
    return int(text) if text.isdigit() else {"true": True, "false": False}.get(text, text)


def _type_name(dtype: np.dtype[Any]) -> str:
    """Heddle's name for it, such as f32."""
    return f"{dtype.kind}{8 * dtype.itemsize}" if dtype.kind in "iuf" else dtype.name


def _plain(dtype: DTypeLike) -> np.dtype[Any]:
    """The type as a device holds it."""
    plain: np.dtype[Any] = np.dtype(dtype)
    if plain.hasobject or plain.kind in "UST":
        raise ArgumentError(f"a device cannot hold {plain}")
    return plain.newbyteorder("<")


class Buffer:
    """An array in a device's memory. It is freed when the last reference to it goes."""

    def __init__(
        self,
        device: _native.Device,
        allocation: _native.Allocation,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        is_raw: bool = False,
    ) -> None:
        self._device, self._allocation, self._is_raw = device, allocation, is_raw
        self.shape, self.dtype = shape, dtype

    @property
    def address(self) -> int:
        """For a pointer inside a struct or an array. It does not keep the buffer alive."""
        return self._allocation.address()

    @property
    def raw(self) -> "Buffer":
        """The same memory, as an argument that suits a pointer to any type."""
        return Buffer(self._device, self._allocation, self.shape, self.dtype, is_raw=True)

    def numpy(self) -> NDArray[Any]:
        """A copy of it."""
        with translated():
            contents = self._device.read(self._allocation)
        return np.frombuffer(contents, self.dtype).reshape(self.shape).copy()

    def write(self, values: ArrayLike) -> None:
        """Replaces its contents. An array must have its shape and its type."""
        array = values if isinstance(values, np.ndarray) else np.asarray(values, self.dtype)
        if (array.shape, _plain(array.dtype)) != (self.shape, self.dtype):
            raise ArgumentError(f"{self!r} cannot take {array.dtype} of shape {array.shape}")
        with translated():
            self._device.write(self._allocation, array.astype(self.dtype, copy=False).tobytes())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.numpy(), dtype)

    def __repr__(self) -> str:
        return f"<heddle.Buffer of {self.dtype}, shape {self.shape}>"


Argument = Buffer | int | float | bytes | np.generic


class Device:
    """A GPU and its memory.

    `config` is a preset or a TOML file, and any further keyword sets a key of it, as in `lanes=16`.
    `check` compares the RTL with the golden model. `sanitize` makes every check of a kernel, and
    raises if one finds a bug. With `report`, each launch's `Stats` has its report. The backend
    "board" needs the board's serial `port`. `threads` limits the processors that it uses.
    """

    def __init__(
        self,
        config: StrPath | None = None,
        backend: Backend = "rtl",
        *,
        check: bool = True,
        sanitize: bool = False,
        report: bool = False,
        port: str | None = None,
        threads: int | None = None,
        **keys: Setting,
    ) -> None:
        with translated():
            core, switches = (config, as_settings(keys)), [check, sanitize, report]
            self._device = _native.Device(core, backend, port, switches, threads)
        self.backend = backend
        self.config = {key: from_setting(value) for key, value in self._device.settings()}
        """Every key's value."""
        self._has_reports = report
        # A sweep follows its devices with these.
        self._on_progress: Callable[[], object] | None = None
        self._on_launch: Callable[[Stats], object] | None = None

    def zeros(self, shape: Extent, dtype: DTypeLike = np.float32) -> Buffer:
        sizes, plain = _sizes(shape), _plain(dtype)
        if min(sizes, default=0) < 0 or math.prod(sizes) * plain.itemsize >= 1 << 63:
            raise InputError(f"no buffer has the shape {sizes}")
        with translated():
            allocation = self._device.allocate(math.prod(sizes) * plain.itemsize)
        return Buffer(self._device, allocation, sizes, plain)

    def upload(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Buffer:
        """A buffer that holds a copy of `values`, in C's order."""
        array = np.asarray(values, dtype)
        buffer = self.zeros(array.shape, array.dtype)
        buffer.write(array)
        return buffer

    def variable(self, kernel: Kernel, name: str, dtype: DTypeLike | None = None) -> Buffer:
        """A `__device__` or `__constant__` variable. Without a known type, it is bytes."""
        with translated():
            allocation, element = self._device.variable(kernel._code, name)
        declared = element and np.dtype(f"{element[0]}{int(element[1:]) // 8}")
        plain = _plain(dtype or declared or np.uint8)
        if allocation.bytes() % plain.itemsize:
            raise ArgumentError(f"`{name}` has {allocation.bytes()} bytes, so it is not of {plain}")
        return Buffer(self._device, allocation, (allocation.bytes() // plain.itemsize,), plain)

    def launch(
        self,
        kernel: Kernel,
        grid: Extent = 1,
        block: Extent = 32,
        args: Sequence[Argument] = (),
        *,
        shared: int = 0,
        max_cycles: int | None = None,
        progress: bool = True,
    ) -> Stats:
        """Runs a kernel to its end.

        A Python number takes its parameter's type, and a numpy number must have it. A struct is
        `bytes`, or one element of a structured array. `shared` is each block's dynamic shared
        memory. With `progress`, a long launch shows a bar.
        """
        shape = _dimensions("grid", grid), _dimensions("block", block), shared
        given = [self._argument(index, it) for index, it in enumerate(args)]
        with ExitStack() as bars, translated():
            watcher = self._watcher(kernel, bars if progress else None)
            outcome = self._device.launch(kernel._code, shape, given, max_cycles, watcher)

        printed, notes = outcome.messages()
        sys.stdout.write(printed)
        for note in notes:
            warnings.warn(note, HeddleWarning, stacklevel=2)
        page = self._device.report(kernel._sources) if self._has_reports else None
        stats = Stats(outcome, Report(page) if page else None)
        if details := outcome.error():
            error = from_details(json.loads(details))
            error.warnings, error.report = stats.warnings, stats.report
            raise error
        if self._on_launch:
            self._on_launch(stats)
        return stats

    def _watcher(self, kernel: Kernel, bars: ExitStack | None) -> Callable[[int, int], None]:
        bar = None

        def watch(finished: int, warps: int) -> None:
            nonlocal bar
            if self._on_progress:
                self._on_progress()
            elif bars:
                from tqdm import tqdm

                if bar is None:
                    new = tqdm(desc=kernel.name, total=warps, unit="warp", delay=1, leave=False)
                    bar = bars.enter_context(new)
                bar.update(finished - bar.n)

        return watch

    def _argument(self, index: int, value: object) -> "_native._Argument":
        match value:
            case Buffer():
                return value._allocation, None if value._is_raw else _type_name(value.dtype)
            case np.bool_() | bool():
                return str(int(value))
            case np.generic():
                return value.tobytes(), _type_name(value.dtype)
            case int() | float():
                return repr(value)
            case bytes():
                return value, None
        advice = "; put it on the device with `upload`" if isinstance(value, np.ndarray) else ""
        raise ArgumentError(f"argument {index} is a {type(value).__name__}{advice}")

    def __repr__(self) -> str:
        return f"<heddle.Device with {self.config['lanes']} lanes, on {self.backend}>"


def _sizes(extent: Extent) -> tuple[int, ...]:
    return tuple(map(operator.index, extent if isinstance(extent, Sequence) else [extent]))


def _dimensions(name: str, extent: Extent) -> tuple[int, ...]:
    sizes = _sizes(extent)
    if not 1 <= len(sizes) <= 3 or not all(0 < it < 1 << 32 for it in sizes):
        raise InputError(f"a {name} has one to three sizes above 0, and not {extent}")
    return (*sizes, 1, 1)[:3]
