"""The table of simulation speed."""

import os
import statistics
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import heddle
import interrupt
import table
from heddle import Run

MEGABYTE = 1e6

# `vecadd_float` has three buffers of floats, on the device and again on the host for its check.
BUFFER_BYTES_AN_ELEMENT = 2 * 3 * 4


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    target: str
    met: bool
    source: str


def in_turns(repeats: int, *jobs: Callable[[], Run]) -> list[Run]:
    """Each job's fastest run, since other work can only slow one down. They take turns."""
    rounds = [[job() for job in jobs] for _ in range(repeats)]
    return [min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)]


def rate(run: Run) -> str:
    return f"{1 / run.seconds_a_cycle:,.0f}"


def rates(first: Run, second: Run) -> str:
    return f"{rate(first)} and {rate(second)} cycles/s"


def sgemm(*options: str) -> Callable[[], Run]:
    return lambda: heddle.example("sgemm", 4096, *options)


def simulators(repeats: int) -> Iterator[Figure]:
    engine, wide, checked, model = in_turns(
        repeats,
        sgemm("--no-check"),
        sgemm("--no-check", "--set", "lanes=32"),
        sgemm(),
        sgemm("--backend", "model"),
    )

    ratio = wide.seconds_a_cycle / engine.seconds_a_cycle
    name = "Cost of a cycle, 32 lanes over 8"
    yield Figure(name, f"{ratio:.2f}", "at most 5", ratio <= 5, rates(wide, engine))

    added = checked.seconds / engine.seconds - 1
    name = "Time that lockstep adds"
    yield Figure(name, f"{added:.0%}", "at most 25%", added <= 0.25, rates(checked, engine))

    ratio = engine.seconds / model.seconds
    source = f"{1e3 * model.seconds:,.2f} and {1e3 * engine.seconds:,.0f} ms"
    name = "Model's speed over the engine's"
    yield Figure(name, f"{ratio:.0f}", "at least 100", ratio >= 100, source)


def first_cycle(repeats: int) -> Figure:
    """Times the whole of a tiny run, so work that is put off until the launch counts too."""
    times = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as empty:
            options = ["--set", "warps=15", "--set", "scheduler=lrr"]
            times.append(heddle.example("vecadd", 1, *options, cache=empty).process_seconds)
    seconds = statistics.median(times)
    name, source = "First cycle of a new configuration", "a whole run of one element"
    return Figure(name, f"{seconds:.2f} s", "at most 3 s", seconds <= 3, source)


def scaling(repeats: int, size: int, suffix: str, *options: str) -> Iterator[Figure]:
    def vecadd(elements: int, times: int) -> Run:
        runs = [heddle.example("vecadd_float", elements, *options) for _ in range(times)]
        return replace(runs[0], seconds=statistics.mean(run.seconds for run in runs))

    # One short run would find a quiet moment more easily than a long one.
    small, large = in_turns(repeats, lambda: vecadd(size, 10), lambda: vecadd(10 * size, 1))
    change = large.seconds_a_cycle / small.seconds_a_cycle - 1
    name = f"Time a cycle at ten times the size{suffix}"
    yield Figure(name, f"{change:+.0%}", "within 20%", abs(change) <= 0.2, rates(large, small))

    before = (small.peak_bytes - BUFFER_BYTES_AN_ELEMENT * size) / MEGABYTE
    after = (large.peak_bytes - BUFFER_BYTES_AN_ELEMENT * 10 * size) / MEGABYTE
    yield Figure(
        f"Memory beyond the buffers there{suffix}",
        f"{after:.0f} MB",
        "under 500 MB, and at most 10% more",
        after < 500 and after <= 1.1 * before,
        f"{before:.0f} MB at n = {size}",
    )


def long_run() -> Iterator[Figure]:
    outcome = interrupt.long_run()
    for name, holds in [
        ("A long run shows progress", outcome.showed_progress),
        ("Ctrl-C leaves a readable VCD", outcome.left_waveform),
        ("Ctrl-C says where each warp was", outcome.listed_warps),
    ]:
        yield Figure(name, "yes" if holds else "no", "yes", holds, "")


def report(repeats: int) -> bool:
    """Prints the table, and returns whether every target is met."""
    figures = [
        first_cycle(repeats),
        *simulators(repeats),
        *scaling(repeats, 32768, ""),
        *scaling(repeats, 2048, ", with a VCD", "--vcd", os.devnull),
        *long_run(),
    ]
    rows = [[it.name, it.value, it.target, table.verdict(it.met), it.source] for it in figures]
    table.show("<><<<", ["Figure", "Measured", "Target", "", "From"], *rows)
    print(f"Times are on the clock, and the best of {repeats}.")
    return all(figure.met for figure in figures)
