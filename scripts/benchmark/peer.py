"""Compares cycles with those of the simulated board, and of another open GPU."""

import csv
from contextlib import nullcontext
from pathlib import Path

import board
import heddle
import table

KERNELS = Path(__file__).with_name("peer.csv")

CAVEATS = """\
Cycles: the `default` preset, cold caches, DRAM with 20 cycles of latency and 8 bytes a cycle.
Board: the same core in the simulated ULX3S at {:g} MHz, with its SDRAM at {:g} MHz.
Vortex: commit f3c02852 (July 2025, read from a fork) in Verilator, not measured by this run. One
core, 8 warps of 8 threads, 16 KiB of L1, DRAM at 12 to 26 cycles and about 10 bytes a cycle. Its
own kernels for the same jobs, built by stock clang 19; "tuned" ones drop its per-item launch code.
- Each figure includes about 18,600 cycles of start-up.
- It had 64 resident threads, where `default` has 1,024.
- Later Vortex is 1.6 to 1.8 times faster than the stock rows. On 16 lanes it publishes 75,335
  cycles for vecadd at n = 16384, and 0.87 cycles a multiply-add for sgemm at n = 128.
"""


def report(with_board: bool) -> None:
    rows = [["Kernel", "Size", "Cycles", "Board", "Vortex, 8 lanes"]]
    with board.simulated() if with_board else nullcontext() as on_board:
        for kernel in csv.DictReader(KERNELS.read_text().splitlines()):
            name, size = kernel["example"], int(kernel["size"])
            cycles = heddle.example(name, size).cycles
            slower = f"{heddle.example(name, size, *on_board).cycles:,}" if on_board else "not run"
            rows.append([name, kernel["problem"], f"{cycles:,}", slower, kernel["peer"]])
    table.show("<<>><", *rows)
    print(CAVEATS.format(board.megahertz(), board.megahertz("sdram")), flush=True)
