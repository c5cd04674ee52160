"""What yosys makes of the exported Verilog for several FPGAs: the table of docs/verilog.md."""

import json
import re
import tempfile
from pathlib import Path

import heddle
import table

# The command up to the end of its mapping of memories, and the cells that are block RAMs and
# multipliers.
FAMILIES = {
    "Lattice ECP5": ("synth_ecp5 -run :map_ffram", "DP16KD|PDPW16KD", "MULT18X18D"),
    "Xilinx 7": ("synth_xilinx -flatten -run :map_ffram", r"RAMB\d+E1", "DSP48E1"),
    "Gowin GW2A": ("synth_gowin -family gw2a -run :map_ffram", "S?[DS]PX?9?B?", r"MULT\d+X\d+"),
}
# A smaller memory may as well be made of LUTs.
LARGE_BITS = 8192


def mapped(folder: Path, command: str) -> list[dict[str, object]]:
    """The cells of the top module."""
    names = " ".join(it.name for it in folder.glob("*.v"))
    script = f"read_verilog {names}; {command} -top heddle_top; json -o cells.json heddle_top"
    heddle.yosys(script, folder)
    netlist = json.loads((folder / "cells.json").read_text())
    return list(netlist["modules"]["heddle_top"]["cells"].values())


def is_left(cell: dict[str, object]) -> bool:
    """Whether it is a large memory or a product that would be made of LUTs and flip-flops."""
    parameters = cell["parameters"]
    assert isinstance(parameters, dict)

    def number(name: str) -> int:
        return int(parameters[name], 2)

    if cell["type"] == "$mem_v2":
        return number("SIZE") * number("WIDTH") >= LARGE_BITS
    if cell["type"] == "$macc_v2":
        return number("NPRODUCTS") > 0
    return cell["type"] == "$mul"


def report() -> bool:
    rows = [["Family", "Block RAMs", "Multipliers", "Left to LUTs", ""]]
    met = True
    with tempfile.TemporaryDirectory() as folder:
        heddle.measure(heddle.command("verilog", "--config", "small", "-o", folder))
        for family, (command, *kinds) in FAMILIES.items():
            cells = mapped(Path(folder), command)
            counts = [sum(bool(re.fullmatch(it, str(c["type"]))) for c in cells) for it in kinds]
            left = sum(map(is_left, cells))
            is_met = all(counts) and left == 0
            rows.append([family, *map(str, counts), str(left), table.verdict(is_met)])
            met &= is_met
    table.show("<>>><", *rows)
    return met
