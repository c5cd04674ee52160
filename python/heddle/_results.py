"""What a launch or a sweep gives, in forms that a notebook shows."""

import html
import json
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict

from . import _native


class Diagnostic(TypedDict):
    """A warning, as `--json` has it."""

    kind: str
    message: str
    file: str | None
    line: int | None


@dataclass(frozen=True)
class Report:
    """The page that `--report` writes."""

    html: str = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # Without a base of its own, the page's links would lead to the notebook's address.
        page = html.escape(self.html.replace("<title>", '<base href="about:srcdoc"><title>', 1))
        style = "width: 100%; height: 720px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


@dataclass(frozen=True)
class Figure:
    """A drawing, as SVG."""

    svg: str = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_text(self.svg, encoding="utf-8")

    def _repr_svg_(self) -> str:
        return self.svg


class Stats:
    """What a launch took. Printing it gives the summary of `heddle run`."""

    def __init__(self, outcome: _native.Outcome, report: Report | None) -> None:
        self._outcome = outcome
        self.report = report
        """There is one only if the device was made with `report=True`."""

    @cached_property
    def json(self) -> dict[str, Any]:
        """All that `heddle run --json` gives."""
        return dict(json.loads(self._outcome.json()))

    @property
    def cycles(self) -> int | None:
        """The model has none."""
        return self.json["cycles"] and int(self.json["cycles"])

    @property
    def ipc(self) -> float | None:
        return self.json["ipc"] and float(self.json["ipc"])

    @property
    def warp_instructions(self) -> int:
        return int(self.json["warp_instructions"])

    @property
    def thread_instructions(self) -> int:
        return int(self.json["thread_instructions"])

    @property
    def checked(self) -> bool:
        """Whether the whole launch was compared with the model."""
        return bool(self.json["checked"])

    @property
    def counters(self) -> dict[str, int]:
        """The hardware's counters. The model has none."""
        return dict(self.json["counters"])

    @property
    def warnings(self) -> list[Diagnostic]:
        return list(self.json["warnings"])

    @property
    def profile(self) -> dict[str, Any]:
        """The causes of stalls, the limit, each line's counts, and the findings."""
        return dict(self.json["profile"])

    @property
    def printed(self) -> str:
        """What the kernel wrote with `printf`."""
        return self._outcome.messages()[0]

    def __str__(self) -> str:
        return self._outcome.text() or ""

    def __repr__(self) -> str:
        return f"Stats(cycles={self.cycles}, warp_instructions={self.warp_instructions})"
