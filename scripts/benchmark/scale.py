"""The simulators against their rivals, and on large GPUs. Ratios are medians of paired runs."""

import statistics
from collections.abc import Callable
from functools import partial

import heddle
import table
from heddle import Failure, Run

# A kernel of arithmetic and loads, one of barriers and shared memory, and one that diverges.
# Each has its size on `default`, on `volta` and on the model.
KERNELS = [
    ("sgemm", 4096, 1024, 1 << 17),
    ("reduce", 16384, 4096, 1 << 22),
    ("mandelbrot", 2000, 500, 1 << 20),
]
FEWEST_PAIRS = 7

Job = Callable[[], Run]


def ratios(repeats: int, slow: Job, fast: Job) -> list[float]:
    pairs = [(slow(), fast()) for _ in range(max(repeats, FEWEST_PAIRS))]
    if any(first.cycles != second.cycles for first, second in pairs):
        raise Failure("two simulators took different numbers of cycles")
    return [first.seconds / second.seconds for first, second in pairs]


def cell(values: list[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def row(name: str, target: float, each: list[list[float]]) -> tuple[list[str], bool]:
    mean = statistics.geometric_mean(map(statistics.median, each))
    cells = [name, *map(cell, each), f"{mean:.2f}", str(target), table.verdict(mean >= target)]
    return cells, mean >= target


def over_verilator(repeats: int, preset: str, name: str, size: int) -> list[float]:
    run = partial(heddle.example, name, size, "--config", preset, "--no-check", "--threads=1")
    return ratios(repeats, partial(run, "--backend", "verilator"), run)


def over_released(repeats: int, released: str, name: str, size: int) -> list[float]:
    run = partial(heddle.example, name, size, "--backend", "model")
    return ratios(repeats, partial(run, program=released), partial(run, "--threads=2"))


def report(repeats: int, released: str | None) -> bool:
    """`released` is the command of version 0.1, without which the model is left out."""
    default = [over_verilator(repeats, "default", it[0], it[1]) for it in KERNELS]
    volta = [over_verilator(repeats, "volta", it[0], it[2]) for it in KERNELS]
    rows = [
        row("The engine over Verilator, on `default`", 2, default),
        row("The same on `volta`", 2, volta),
    ]
    if released:
        model = [over_released(repeats, released, it[0], it[3]) for it in KERNELS]
        rows.append(row("The model on two threads, over version 0.1", 2.5, model))
    heading = ["Speed", *(f"`{it[0]}`" for it in KERNELS), "Geometric mean", "Target", ""]
    table.show("<>>>>><", heading, *(cells for cells, _ in rows))

    eight = partial(heddle.example, "sgemm", 16384, "--set", "cores=8")
    threads = ratios(repeats, partial(eight, "--threads=1"), partial(eight, "--threads=2"))
    runs = [heddle.example("vecadd", 1, "--set", "cores=16") for _ in range(FEWEST_PAIRS)]
    seconds, peak = [it.process_seconds for it in runs], max(it.peak_bytes for it in runs) / 1e6
    met = [statistics.median(threads) >= 1.5, statistics.median(seconds) < 3, peak < 1000]
    figures = [
        ["Eight cores in lockstep: two threads over one", cell(threads), "At least 1.5"],
        ["Sixteen cores: seconds for a whole run of one element", cell(seconds), "Under 3"],
        ["Its memory", f"{peak:.0f} MB", "Under 1,000 MB"],
    ]
    verdicts = ([*cells, table.verdict(it)] for cells, it in zip(figures, met, strict=True))
    table.show("<><<", ["Figure", "Measured", "Target", ""], *verdicts)
    return all(met) and all(it for _, it in rows)
