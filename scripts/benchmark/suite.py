"""The 26 launches of testbenches/src/suite. testbenches/tests/cycles.rs guards them too."""

import csv
import statistics
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import heddle
import table

LEAST_SPEED_UP = 1.65
# How far above its target a launch of each area may be.
ALLOWED = {"core": 1.15, "atomics": 1.0, "doubles": 1.0}
MECHANISMS = [
    "scalar_path=false",
    "parallel_reads=false",
    "issue_ahead=false",
    "early_wakeup=false",
    "skip_empty_beats=false",
    "special_queue=false",
    "issue_queue=4",
    "collectors=3",
    "scheduler=lrr",
    "scoreboard=bits",
]


@dataclass(frozen=True)
class Launch:
    kernel: str
    area: str
    cycles: int
    released: int
    target: int


def run(*settings: str) -> list[Launch]:
    manifest = str(heddle.ROOT / "Cargo.toml")
    line = ["cargo", "run", "--manifest-path", manifest, "--locked", "--package"]
    output = heddle.measure([*line, "heddle-testbenches", "--example", "suite", *settings]).output
    rows = list(csv.reader(output.splitlines()))[1:]
    return [Launch(kernel, area, *map(int, counts)) for kernel, area, *counts in rows]


def report() -> bool:
    launches = run()
    met = [it.cycles <= ALLOWED[it.area] * it.target for it in launches]
    rows = [["Kernel", "Area", "Cycles", "Version 0.1", "Target", "Over target", ""]]
    for it, is_met in zip(launches, met, strict=True):
        counts = (f"{count:,}" for count in (it.cycles, it.released, it.target))
        ratio = f"{it.cycles / it.target:.2f}"
        rows.append([f"`{it.kernel}`", it.area, *counts, ratio, table.verdict(is_met)])
    table.show("<<>>>><", *rows)
    gains = (it.released / it.cycles for it in launches if it.area == "core")
    gain = statistics.geometric_mean(gains)
    print(f"The core is {gain:.2f} times as fast as 0.1: {table.verdict(gain >= LEAST_SPEED_UP)}\n")
    return all(met) and gain >= LEAST_SPEED_UP


def mechanisms() -> None:
    """What each key costs or gains in the area `core`."""
    usual = run()
    rows = [["Setting", "Cycles", "Most affected", "Its cycles"]]
    with ThreadPoolExecutor(2) as pool:
        for setting, changed in zip(MECHANISMS, pool.map(run, MECHANISMS), strict=True):
            pairs = zip(changed, usual, strict=True)
            ratios = {a.kernel: a.cycles / b.cycles for a, b in pairs if a.area == "core"}
            kernel = max(ratios, key=lambda it: abs(ratios[it] - 1))
            mean = statistics.geometric_mean(ratios.values())
            rows.append([f"`{setting}`", f"{mean:.2f}", f"`{kernel}`", f"{ratios[kernel]:.2f}"])
    table.show("<><>", *rows)
