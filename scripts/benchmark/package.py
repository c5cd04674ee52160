"""Builds the wheel, and tries it as a student would: with no Rust and no clang on the PATH."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import heddle
import launches
import table

# It prints the median time of a launch of one thread, in seconds.
STUDENT = """
import statistics, time, heddle
kernel = heddle.compile("__global__ void add(int *x, int y) { *x += y; }")
for backend, count in [("rtl", 1), ("model", 1000)]:
    device, times = heddle.Device(backend=backend), []
    x = device.zeros(1, "i4")
    for _ in range(count):
        started = time.perf_counter()
        device.launch(kernel, grid=1, block=1, args=[x, 2])
        times.append(time.perf_counter() - started)
    assert x.numpy()[0] == 2 * count
print(statistics.median(times))
"""


def report() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        programs = Path(folder, "bin")
        pip = [str(programs / "pip"), "--disable-pip-version-check"]
        heddle.measure([sys.executable, "-m", "venv", folder])
        heddle.measure([*pip, "wheel", "--no-deps", "-w", folder, str(heddle.ROOT / "python")])
        wheel = next(Path(folder).glob("*.whl"))
        heddle.measure([*pip, "install", f"{wheel}[cuda]"])

        (programs / "ld").symlink_to(shutil.which("ld") or "/usr/bin/ld")
        bare = {"PATH": str(programs), "HOME": folder, "LANG": os.environ.get("LANG", "C")}
        seconds = float(heddle.measure([str(programs / "python"), "-c", STUDENT], bare).output)
        source = Path(folder, "count.cu")
        source.write_text(launches.PROGRAM)
        heddle.measure([str(programs / "heddle"), "exec", str(source), "3"], bare)
        megabytes = wheel.stat().st_size / 1e6
    is_met = seconds < 1e-3
    table.show(
        "<><<",
        ["Figure", "Measured", "Target", ""],
        ["The wheel", f"{megabytes:.0f} MB", "", ""],
        ["A launch from Python", f"{1e3 * seconds:.3f} ms", "Under 1 ms", table.verdict(is_met)],
    )
    return is_met
