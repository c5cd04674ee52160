"""Runs kernels and a whole program on the core in a LiteX system, in LiteX's own simulator.

They reach it as they would a board: through `litex_server` and a UART bridge. Each result is
compared with plain Rust and with the golden model.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import system

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ["vecadd_float", "reduce", "histogram", "sgemm_tiled"]


@contextmanager
def running(command: list[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def await_line(lines: Any, start: bytes) -> None:
    if not any(line.startswith(start) for line in lines):
        raise OSError(f"LiteX has ended before saying {start!r}")


@contextmanager
def served(folder: Path) -> Iterator[str]:
    """Starts the simulator that was built in `folder`, and a server for it. Gives Heddle's port."""
    board, host = os.openpty()
    tty.setraw(host)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    server = [sys.executable, "-u", "-Wignore", "-m", "litex.tools.litex_server", "--uart"]
    server += [f"--uart-port={os.ttyname(host)}", "--bind-ip=127.0.0.1", f"--bind-port={port}"]
    with running(["obj_dir/Vsim"], cwd=folder, stdin=board, stdout=board):
        os.close(board)
        # The simulator's messages come on the bridge's own line, and this is the last of them.
        with open(host, "rb", buffering=0, closefd=False) as messages:
            await_line(messages, b"[clocker] sys_clk")
        with running(server, stdout=subprocess.PIPE) as process:
            await_line(process.stdout, b"[CommUART]")
            yield f"litex:127.0.0.1:{port}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/litex", description=__doc__)
    parser.add_argument("--config", default="default", help="a preset or a file")
    parser.add_argument("--dram", default="ddr3", choices=system.DRAMS, help="(default: ddr3)")
    parser.add_argument("--serve", action="store_true", help="only prints a port, and serves it")
    arguments = parser.parse_args()

    def heddle(*words: object) -> None:
        subprocess.run([os.environ["HEDDLE"], *map(str, words)], check=True)

    with tempfile.TemporaryDirectory() as scratch:
        export, folder = Path(scratch, "rtl"), Path(scratch, "system")
        heddle("verilog", "--bus", "litex", "-o", export, f"--config={arguments.config}")
        system.write(export, folder, arguments.dram)
        build = subprocess.run(
            ["bash", "build_sim.sh"], cwd=folder, capture_output=True, check=False
        )
        if build.returncode != 0:
            raise OSError(f"the simulator does not build:\n{build.stderr.decode()}")
        with served(folder) as port:
            if arguments.serve:
                input(f"{port}\nPress Enter to stop.\n")
                return
            heddle("board", "test", "--bytes", 4096, "--port", port)
            board = ["--backend", "board", "--port", port, "--max-cycles", 200_000]
            for name in EXAMPLES:
                heddle("example", name, "--size", 300, *board)
            heddle("exec", *board, ROOT / "examples/lab.cu", 500)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"scripts/litex: {error}")
