"""How large the report of a long run is, and how soon it opens."""

import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import heddle
import table
from heddle import Failure

VIEWS = ["summary", "source", "timeline", "stepper"]

WINDOWS = {
    "The usual window": [],
    "The longest window": ["--report-cycles", "500000..540000"],
}


def opening_seconds(report: Path) -> float:
    """The slowest view's time, from a blank page until it has been drawn."""
    times = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for view in VIEWS:
            page = browser.new_page()
            started = time.perf_counter()
            page.goto(f"{report.as_uri()}#{view}")
            page.wait_for_selector(f"section[data-view={view}] .card")
            page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
            times.append(time.perf_counter() - started)
            page.close()
    return max(times)


def report() -> bool:
    """Prints the table, and returns whether every target is met."""
    rows, met = [], True
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        for name, options in WINDOWS.items():
            run = heddle.example("sgemm", 36_000, "--report", str(path), *options)
            if run.cycles < 1_000_000:
                raise Failure(f"the long run took only {run.cycles} cycles")
            megabytes, seconds = path.stat().st_size / 1e6, opening_seconds(path)
            holds = megabytes < 10 and seconds <= 2
            figures = [f"{run.cycles:,}", f"{megabytes:.1f} MB", f"{seconds:.2f} s"]
            rows.append([name, *figures, "10 MB and 2 s", table.verdict(holds)])
            met &= holds
    table.show("<>>><<", ["Report", "Cycles", "Size", "Opens in", "Target", ""], *rows)
    return met
