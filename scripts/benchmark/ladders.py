"""The tables of docs/ladders.md."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import heddle
import table

SIZE = 128 * 128
LADDERS = [
    "sgemm_uncoalesced sgemm sgemm_tiled sgemm_column sgemm_square sgemm_float4",
    "transpose_direct transpose_tile transpose",
    "reduce_divergent reduce_strided reduce_sequential reduce_loading reduce_shuffle",
    "copy_float copy_float4",
]
LANES = 64
LEAST_SHARE = 0.7


def cycles(example: str, size: int = SIZE) -> int:
    return heddle.example(example, size, "--config", "volta").cycles


def report() -> bool:
    met = True
    with ThreadPoolExecutor(2) as pool:
        for steps in map(str.split, LADDERS):
            counts = list(pool.map(cycles, steps))
            met &= all(before >= after for before, after in pairwise(counts))
            rows = ([f"`{step}`", f"{n:,}"] for step, n in zip(steps, counts, strict=True))
            table.show("<>", ["Example", "Cycles"], *rows)
    print(f"No step is slower than the one before: {table.verdict(met)}")
    share = 256**3 / LANES / cycles("sgemm_float4", 256**2)
    print(
        f"At n = 256, sgemm reaches {share:.0%} of the peak: {table.verdict(share >= LEAST_SHARE)}"
    )
    return met and share >= LEAST_SHARE
