"""Watches a long run through a terminal, and stops it as Ctrl-C does."""

import os
import pty
import re
import select
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import heddle

WARPS = 16
"""What the `default` preset holds. So at least this many have started."""

PATIENCE_SECONDS = 30

PROGRESS = re.compile(r"\d cycles")


@dataclass(frozen=True)
class Outcome:
    showed_progress: bool
    left_waveform: bool
    listed_warps: bool


def read_until(terminal: int, pattern: re.Pattern[str] | None) -> str:
    """What the program writes until `pattern` matches, it ends, or patience runs out."""
    text, deadline = "", time.monotonic() + PATIENCE_SECONDS
    while not (pattern and pattern.search(text)):
        if not select.select([terminal], [], [], max(0, deadline - time.monotonic()))[0]:
            break
        try:
            chunk = os.read(terminal, 1 << 16)
        except OSError:  # How Linux reports that the other end has closed.
            break
        if not chunk:
            break
        text += chunk.decode(errors="replace")
    return text


def is_readable(waveform: Path) -> bool:
    """Whether it has a header, times that rise, and whole changes of declared signals."""
    if not waveform.exists():
        return False
    header, _, body = waveform.read_text().partition("$enddefinitions")
    signals = set(re.findall(r"\$var\s+\S+\s+\d+\s+(\S+)", header))
    times = []
    for line in body.splitlines()[1:]:
        if line.startswith("#"):
            times.append(int(line[1:]))
        elif line and not line.startswith("$"):
            change = re.fullmatch(r"(?:b[01xz]+ |s\S+ |[01xz])(\S+)", line)
            if not change or change[1] not in signals:
                return False
    return len(times) > 1 and times == sorted(times) and body.endswith("\n")


def long_run() -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        waveform = Path(folder) / "run.vcd"
        line = heddle.command("example", "sgemm", "--size", "65536", "--vcd", str(waveform))
        line += ["--vcd-scope", "core.fetch"]
        ours, theirs = pty.openpty()
        environment = {**os.environ, "TERM": "xterm"}
        with subprocess.Popen(line, stdout=theirs, stderr=theirs, env=environment) as process:
            os.close(theirs)
            try:
                before = read_until(ours, PROGRESS)
                was_running = process.poll() is None
                process.send_signal(signal.SIGINT)
                after = read_until(ours, None)
            finally:
                process.kill()
                os.close(ours)
        listed = len(re.findall(r"\bwarp \d+", after))
        finished = sum(map(int, re.findall(r"(\d+) of \d+ warps had finished", after)))
        return Outcome(
            showed_progress=was_running and PROGRESS.search(before) is not None,
            left_waveform=was_running and is_readable(waveform),
            listed_warps=listed > 0 and listed + finished >= WARPS,
        )
