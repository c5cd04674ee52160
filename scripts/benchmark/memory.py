"""The figures of docs/memory.md, against their targets."""

import json

import heddle
import table

KERNELS = str(heddle.ROOT / "testbenches/tests/options/memory.cu")
PRESETS = ["default", "small", "classroom", "fermi", "volta"]
ATOMICS = [
    ("count_in_shared", 8192, 9000),
    ("count_in_global", 2048, 7000),
    ("wide_sum", 512, 4000),
]
LARGE = "--set cores=8 --set memory_partitions={}"


def cycles(kernel: str, blocks: int, arguments: list[str], core: str) -> int:
    line = heddle.command("run", KERNELS, "--kernel", kernel, "--json", *core.split())
    line += ["--grid", str(blocks), "--block", "256", *(f"--arg={it}" for it in arguments)]
    count: int = json.loads(heddle.measure(line).output)["cycles"]
    return count


def copy(words: int, core: str, width: int = 1) -> int:
    kernel = "copy_vectors" if width == 4 else "copy_floats"
    return cycles(kernel, words // width // 256, [f"rand:f32:{words}", f"out:f32:{words}"], core)


def report() -> bool:
    rows: list[tuple[str, str, str, bool]] = []
    for preset in PRESETS:
        narrow, wide = (copy(4096, f"--config {preset}", width) for width in (1, 4))
        what = f"Copying 16 KiB as `float4` on `{preset}`"
        rows.append((what, f"{wide:,} cycles", f"As `float`: {narrow:,}", wide <= narrow))
    for kernel, count, most in ATOMICS:
        bins = "out:u64:1" if kernel == "wide_sum" else "out:u32:256"
        taken = cycles(kernel, 2, [f"rand:u32:{count}", bins, str(count)], "")
        what = f"`{kernel}` with {count:,} atomics on `default`"
        rows.append((what, f"{taken:,} cycles", f"At most {most:,}", taken <= most))

    words = 1 << 16
    one, four = (copy(words, LARGE.format(partitions)) for partitions in (1, 4))
    lone, eight = (
        heddle.example("sgemm", 128**2, *it.split()).cycles for it in ("", LARGE.format(4))
    )
    ported = heddle.example("sgemm", 128**2, *LARGE.format(4).split(), "--set", "clusters=8").cycles
    ratios = [
        (
            "Copying 256 KiB on 8 cores and 4 partitions, over the DRAMs' peak",
            8 * words / 32 / four,
            0.8,
        ),
        ("The same, over its speed with 1 partition", one / four, 3.2),
        ("`sgemm` at n = 128 on those 8 cores, over its speed on 1", lone / eight, 6.5),
        ("The same with `clusters=8`", lone / ported, 6.5),
        (
            "Copying 256 KiB on `volta`, over the DRAM's peak",
            8 * words / 16 / copy(words, "--config volta"),
            0.7,
        ),
    ]
    rows += [(what, f"{it:.2f}", f"At least {least}", it >= least) for what, it, least in ratios]
    lines = ([what, found, target, table.verdict(met)] for what, found, target, met in rows)
    table.show("<><<", ["Figure", "Measured", "Target", ""], *lines)
    return all(met for *_, met in rows)
