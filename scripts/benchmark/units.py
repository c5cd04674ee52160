"""The tables of docs/units.md, and those of the tour's last two lessons."""

import json
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path

import heddle
import table

PRODUCTS = ["sgemm_float4", "hgemm"]
LEAST_GAIN = 4
PICTURES = ["smooth_loads", "turn_loads", "smooth_texture", "turn_texture"]
SETTINGS = {
    "double": "fp64_lanes=1",
    "half": "half=true",
    "tensor": "tensor_cores=1",
    "texture": "texture_units=1",
}
LUTS_IN = {"LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6}


def cycles(example: str, side: int) -> int:
    return heddle.example(example, side * side, "--config", "volta").cycles


def report() -> bool:
    with ThreadPoolExecutor(2) as pool:
        products = list(pool.map(cycles, PRODUCTS, repeat(256)))
        pictures = list(pool.map(cycles, PICTURES, repeat(128)))
    counts = zip(PRODUCTS + PICTURES, products + pictures, strict=True)
    table.show("<>", ["Example", "Cycles"], *([f"`{name}`", f"{n:,}"] for name, n in counts))
    gain = products[0] / products[1]
    print(f"The tensor cores are {gain:.2f} times as fast: {table.verdict(gain >= LEAST_GAIN)}")
    return gain >= LEAST_GAIN


def cells(folder: str, unit: str) -> Counter[str]:
    """What yosys makes of one unit by itself."""
    top = f"heddle_{unit}_unit"
    script = (
        f"read_verilog {top}.v; hierarchy -libdir . -top {top}; "
        f"synth_ecp5 -nowidelut -abc9 -top {top}; tee -o area.json stat -json"
    )
    heddle.yosys(script, folder)
    area = json.loads((Path(folder) / "area.json").read_text())
    return Counter(area["design"]["num_cells_by_type"])


def area() -> None:
    rows = [["Setting", "LUTs", "Flip-flops", "Block RAMs", "Multipliers"]]
    for unit, setting in SETTINGS.items():
        with tempfile.TemporaryDirectory() as folder:
            heddle.measure(heddle.command("verilog", "-o", folder, "--set", setting))
            found = cells(folder, unit)
        luts = sum(found[cell] * size for cell, size in LUTS_IN.items())
        others = (found[cell] for cell in ["TRELLIS_FF", "DP16KD", "MULT18X18D"])
        rows.append([f"`{setting}`", *(f"{count:,}" for count in [luts, *others])])
    table.show("<>>>>", *rows)
