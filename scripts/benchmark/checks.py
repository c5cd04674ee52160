"""What the sanitizer costs: the tables of docs/sanitizer.md."""

import os
import statistics

import heddle
import table

# Each example, with its size on the model and on the RTL.
EXAMPLES = [
    ("vecadd_float", 1 << 22, 1 << 17),
    ("copy_float4", 1 << 22, 1 << 17),
    ("transpose_direct", 1 << 22, 1 << 16),
    ("sgemm", 1 << 16, 1 << 12),
    ("sgemm_tiled", 1 << 16, 1 << 12),
    ("reduce_shuffle", 1 << 22, 1 << 17),
    ("histogram", 1 << 22, 1 << 16),
    ("nbody", 1 << 11, 1 << 8),
]
MOST_SLOWDOWN = 5
MOST_ADDED = 0.15

MODEL = ("--backend", "model", "--set", "memory_bytes=2GiB")
# A trace keeps the model from running blocks apart, so the sanitizer works as it does in lockstep.
IN_TURNS = (*MODEL, "--memory-trace", os.devnull)
# `vecadd_float` touches three buffers of floats.
BYTES_AN_ELEMENT = 12


def seconds(name: str, size: int, options: tuple[str, ...]) -> tuple[float, float]:
    """On the model, without the sanitizer and with it."""
    plain = heddle.example(name, size, *options).seconds
    return plain, heddle.example(name, size, *options, "--sanitize").seconds


def added_share(name: str, size: int) -> float:
    """Lockstep makes only some of the checks, so what they all take on the model is a bound."""
    plain, checked = seconds(name, size, IN_TURNS)
    return (checked - plain) / heddle.example(name, size).seconds


def report(repeats: int) -> bool:
    met = True
    rows = [["Example", "Model with `--sanitize`", "Added to the RTL", ""]]
    for name, large, small in EXAMPLES:
        pairs = (seconds(name, large, MODEL) for _ in range(repeats))
        slowdown = statistics.median(checked / plain for plain, checked in pairs)
        added = statistics.median(added_share(name, small) for _ in range(repeats))
        is_met = slowdown <= MOST_SLOWDOWN and added <= MOST_ADDED
        rows.append([f"`{name}`", f"{slowdown:.1f} times", f"{added:.1%}", table.verdict(is_met)])
        met &= is_met
    table.show("<>><", *rows)

    rows = [["Device memory touched", "Host memory added", "For each byte"]]
    for size in [1 << 18, 1 << 20, 1 << 22]:
        plain, checked = (
            heddle.example("vecadd_float", size, *IN_TURNS, *options).peak_bytes
            for options in [(), ("--sanitize",)]
        )
        touched, more = size * BYTES_AN_ELEMENT, checked - plain
        rows.append([f"{touched >> 20} MiB", f"{more >> 20} MiB", f"{more / touched:.1f}"])
    table.show(">>>", *rows)
    return met
