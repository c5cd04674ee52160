"""What a whole program pays for each launch, in time and in memory."""

import tempfile
from pathlib import Path

import heddle
import table

PROGRAM = """
__global__ void count(int *total) { atomicAdd(total, 1); }

int main(int, char **argv) {
    int launches = atoi(argv[1]), total = 0, *cell;
    cudaMalloc(&cell, sizeof total);
    cudaMemset(cell, 0, sizeof total);
    for (int turn = 0; turn < launches; turn++) count<<<1, 32>>>(cell);
    cudaMemcpy(&total, cell, sizeof total, cudaMemcpyDeviceToHost);
    return total != 32 * launches;
}
"""

FEW, MANY = 10_000, 100_000

NOISE_BYTES = 1_000_000


def report(repeats: int) -> bool:
    """Prints the table, and returns whether every target is met."""
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "count.cu"), str(Path(folder, "count"))
        source.write_text(PROGRAM)
        heddle.measure(heddle.command("cc", "-O2", str(source), "-o", program))
        line = heddle.command("exec", "--backend", "model", program)
        runs = [heddle.measure([*line, str(FEW)]) for _ in range(repeats)]
        many = heddle.measure([*line, str(MANY)])
    seconds, peak = min(it.seconds for it in runs), max(it.peak_bytes for it in runs)
    is_quick, is_flat = seconds < 2, many.peak_bytes < peak + NOISE_BYTES
    memory = f"{many.peak_bytes / 1e6:.1f} and {peak / 1e6:.1f} MB"
    table.show(
        "<><<",
        ["Figure", "Measured", "Target", ""],
        [f"{FEW:,} launches", f"{seconds:.2f} s", "Under 2 s", table.verdict(is_quick)],
        [f"Memory for {MANY:,} and {FEW:,}", memory, "Within 1 MB", table.verdict(is_flat)],
    )
    return is_quick and is_flat
