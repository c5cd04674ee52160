"""The simulated board: the FPGA's whole system, with its SDRAM, behind a pseudo-terminal."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

import heddle

DESCRIPTION = heddle.ROOT / "constraints" / "ulx3s-85f.toml"


def megahertz(clock: str = "system") -> float:
    """One of the board's clocks: `system` or `sdram`."""
    found = re.search(rf"^{clock}_mhz = ([\d.]+)", DESCRIPTION.read_text(), re.MULTILINE)
    if not found:
        raise heddle.Failure(f"{DESCRIPTION} has no `{clock}_mhz`")
    return float(found[1])


@contextmanager
def simulated(released: tuple[str, float] | None = None) -> Iterator[list[str]]:
    """Serves the `default` preset, and gives the options that run a kernel on it.

    `released` is version 0.1's `heddle`, with its board's only clock in MHz.
    """
    program, clock = released or (heddle.command()[0], megahertz())
    # The link's highest rate shortens the transfers, which a kernel's cycles do not include.
    baud = round(clock * 1e6 / 4)
    line = [program, "board", "simulate", "--clock-hz", str(4 * baud), "--baud", str(baud)]
    if not released:
        line += ["--sdram-clock-hz", str(round(megahertz("sdram") * 1e6))]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as board:
        try:
            port = board.stdout.readline().strip() if board.stdout else ""
            if not port:
                raise heddle.Failure(f"the simulated board failed:\n{board.communicate()[1]}")
            yield ["--backend", "board", "--port", port, "--timeout", "60"]
        finally:
            board.kill()
