"""From source to a kernel."""

import os
import re
import sys
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _native
from ._errors import CompileError, HeddleWarning, translated

StrPath = str | os.PathLike[str]

# What messages and reports call CUDA that was given as text.
TEXT_NAME = "kernel.cu"


class Kernel:
    """A kernel that runs on any device. `heddle.compile` makes one, and it can be pickled."""

    def __init__(self, parts: tuple[Any, ...], sources: dict[str, str]) -> None:
        self._parts, self._sources = parts, sources
        with translated(CompileError):
            self._code = _native.Code(*parts)

    @property
    def name(self) -> str:
        return self._code.name()

    @property
    def ptx(self) -> str | None:
        """A kernel that was written in Heddle's assembly has none."""
        return self._parts[1] and str(self._parts[1])

    @property
    def assembly(self) -> str:
        """Its code for a core that has no optional unit."""
        return self._code.assembly()

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, (self._parts, self._sources)

    def __repr__(self) -> str:
        return f"<heddle.Kernel {self.name}>"


def compile(
    source: StrPath,
    kernel: str | None = None,
    *,
    defines: Mapping[str, object] | None = None,
    includes: Sequence[StrPath] = (),
    optimize: bool = True,
    max_registers: int | None = None,
) -> Kernel:
    """Compiles CUDA or PTX that is given as text, or a .cu, .ptx or .s file.

    `kernel` is its name in the source, such as "sum<int, 256>". It can be left out if there is
    only one. `defines` and `includes` are as -D and -I.
    """
    path = Path(source) if not isinstance(source, str) or "{" not in source else None
    if path and path.suffix.lower() not in (".cu", ".cuh", ".ptx", ".s"):
        raise CompileError(f"{str(source)[:80]!r} is no source text, nor a .cu, .ptx or .s file")
    text = _read(path) if path else str(source)
    is_ptx = path.suffix.lower() == ".ptx" if path else re.search(r"(?m)^\W*\.version\s", text)
    options = kernel, optimize, max_registers

    if is_ptx or (path and path.suffix.lower() == ".s"):
        if defines or includes:
            raise CompileError("`defines` and `includes` need CUDA source")
        name = str(path or "kernel.ptx")
        return Kernel((name, *((text, None) if is_ptx else (None, text)), *options), {name: text})

    macros = [f"{name}={value}" for name, value in (defines or {}).items()]
    with tempfile.TemporaryDirectory() as scratch:
        folder = os.path.join(scratch, "")
        if not path:
            Path(folder, TEXT_NAME).write_text(text, encoding="utf-8")
            includes = [*includes, Path.cwd()]
        try:
            with translated(CompileError):
                main = path or Path(folder, TEXT_NAME)
                ptx, assembly, files, remarks = _native.translate(main, kernel, macros, includes)
        except CompileError as error:
            raise CompileError(str(error).replace(folder, "")) from None
        sources = {str(it).replace(folder, ""): _read(it) for it in files}
    for remark in remarks:
        warnings.warn(remark.replace(folder, ""), HeddleWarning, stacklevel=2)
    return Kernel(("PTX", ptx.replace(folder, ""), assembly.replace(folder, ""), *options), sources)


def _read(path: Path) -> str:
    # A sweep learns from this event which files a run depends on.
    sys.audit("open", str(path), "r", os.O_RDONLY)
    try:
        return _native.read_text(path)
    except OSError as error:
        raise CompileError(f"cannot read {path}: {error}") from None
