"""Prints tables that read well both in a terminal and as Markdown."""

from collections.abc import Sequence


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def show(alignment: str, *rows: Sequence[str]) -> None:
    """`alignment` has a `<` or a `>` for each column. The first row is the heading."""
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    columns = list(zip(alignment, widths, strict=True))
    rule = ["-" * (width - 1) + (":" if side == ">" else "-") for side, width in columns]
    for row in [rows[0], rule, *rows[1:]]:
        cells = (f"{cell:{side}{width}}" for cell, (side, width) in zip(row, columns, strict=True))
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
