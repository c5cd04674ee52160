"""The tables that compare the later generations' options. See docs/generations.md."""

import json
import subprocess
import tempfile
from pathlib import Path

import heddle
import table

OPTIONS = [None, "divergence=its", "issue_width=2", "schedulers=2", "cores=2"]
KERNELS = {
    "fma_peak": 1000,
    "sgemm_tiled": 1024,
    "vecadd_float": 4096,
    "collatz": 1024,
    "scan": 2048,
}
CORES = ["--config small", "--config default", "--config default --set lanes=32"]


def arguments(core: str, option: str | None) -> list[str]:
    return core.split() + (["--set", option] if option else [])


def label(option: str | None) -> str:
    return f"`{option}`" if option else "None"


def cycles() -> None:
    rows = [["Core", "Option", *(f"`{name}`" for name in KERNELS)]]
    for core in CORES:
        name = core.split()[-1]
        for option in OPTIONS:
            settings = arguments(core, option)
            counts = [heddle.example(*kernel, *settings).cycles for kernel in KERNELS.items()]
            rows.append(["" if option else f"`{name}`", label(option), *(f"{n:,}" for n in counts)])
    table.show("<<" + ">" * len(KERNELS), *rows)


def area() -> None:
    """Every design is for the 85F, which they all fit."""
    rows = [["Option", "LUTs", "Flip-flops", "Block RAMs", "Multipliers"]]
    for option in OPTIONS:
        with tempfile.TemporaryDirectory() as folder:
            line = heddle.command("synth", "--board", "ulx3s-85f", "--no-route", "-o", folder)
            run = subprocess.run(
                line + arguments(CORES[0], option), capture_output=True, text=True, check=False
            )
            if run.returncode != 0:
                raise heddle.Failure(f"synthesis with {option} failed:\n{run.stderr}")
            report = json.loads((Path(folder) / "report.json").read_text())
        rows.append(
            [label(option), *(f"{report[it]:,}" for it in ["luts", "ffs", "brams", "dsps"])]
        )
    table.show("<>>>>", *rows)
