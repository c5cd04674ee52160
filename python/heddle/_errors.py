"""Exceptions, which carry all that `heddle run --json` says of an error."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from . import _native
from ._results import Diagnostic, Report


class HeddleWarning(UserWarning):
    """Something that is wrong with a kernel, such as a race, and that did not stop it."""


class HeddleError(Exception):
    """The base of Heddle's errors."""

    def __init__(self, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.details = details or {}
        """The `error` of `--json`: the block, warp, lanes, PC, address and cycle, if known."""
        self.cause: str | None = self.details.get("cause")
        self.file: str | None = self.details.get("file")
        self.line: int | None = self.details.get("line")
        self.warnings: list[Diagnostic] = []
        self.report: Report | None = None
        """The launch up to where it stopped, if its device makes reports."""


class InputError(HeddleError, ValueError):
    """A configuration, a launch or a size that Heddle refuses."""


class CompileError(InputError):
    """Source that does not become a kernel."""


class ArgumentError(InputError, TypeError):
    """An argument that does not suit its parameter."""


class KernelFault(HeddleError):
    """The kernel did something illegal, deadlocked, or has a bug that the sanitizer found."""


class Mismatch(HeddleError):
    """The RTL or the board disagrees with the golden model."""


def from_details(details: dict[str, Any], refusal: type[InputError] = InputError) -> HeddleError:
    refusal = ArgumentError if details.pop("is_argument", False) else refusal
    kinds: dict[int, type[HeddleError]] = {2: refusal, 3: KernelFault, 4: Mismatch}
    return kinds.get(details["status"], HeddleError)(details["message"], details)


@contextmanager
def translated(refusal: type[InputError] = InputError) -> Iterator[None]:
    """Turns the native module's one exception into these. Bad input becomes a `refusal`."""
    try:
        yield
    except _native.Failure as failure:
        raise from_details(json.loads(failure.args[0]), refusal) from None
