"""Uses reports in headless Chromium. `cli/inspect.rs` makes each, with its run's JSON beside it."""

import json
import re
import shutil
import unittest
from pathlib import Path
from typing import Any, ClassVar

from playwright.sync_api import Browser, Page, sync_playwright

VIEWS = ["summary", "source", "timeline", "stepper"]
BROWSERS = ["chromium", "chromium-browser", "google-chrome"]


def number(text: str) -> int:
    return int(text.replace(",", "") or 0)


class Report(unittest.TestCase):
    browser: ClassVar[Browser]

    @classmethod
    def setUpClass(cls) -> None:
        playwright = sync_playwright().start()
        cls.addClassCleanup(playwright.stop)
        # With none on the path, Playwright uses the one that it has downloaded.
        path = next(filter(None, map(shutil.which, BROWSERS)), None)
        cls.browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        cls.addClassCleanup(cls.browser.close)

    def open(self, name: str, view: str) -> tuple[Page, Any]:
        """A page that must ask for nothing, and raise no error or dialog. Also its run's JSON."""
        page = self.browser.new_page(viewport={"width": 1400, "height": 1200}, offline=True)
        address = Path(f"{name}.html").resolve().as_uri()
        trouble: list[str] = []
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error.stack)))
        page.on("dialog", lambda dialog: trouble.append(dialog.message))
        page.on("request", lambda it: None if it.url == address else trouble.append(it.url))
        self.addCleanup(page.close)
        self.addCleanup(self.assertEqual, trouble, [])
        page.goto(f"{address}#{view}")
        return page, json.loads(Path(f"{name}.json").read_text())

    def show(self, page: Page, view: str) -> None:
        page.click(f"nav a[href='#{view}']")
        page.wait_for_selector(f"section[data-view={view}] > *")

    def shown_cycles(self, page: Page) -> range:
        first, last = map(number, re.findall(r"[\d,]+", page.inner_text("#range")))
        return range(first, last + 1)

    def test_the_summary_has_the_counters(self) -> None:
        for name in ["reduce", "window"]:
            page, run = self.open(name, "summary")
            self.assertEqual(number(page.inner_text("#cycles")), run["cycles"])
            self.assertEqual(page.inner_text("#ipc"), f"{run['ipc']:.3f}")
            uses = {
                row.get_attribute("data-counter"): number(row.locator("td").nth(2).inner_text())
                for row in page.locator("tr[data-counter]").all()
            }
            self.assertEqual(sum(uses.values()), run["cycles"])
            self.assertLessEqual(uses.items(), run["counters"].items())
            listed = page.locator("#counters code, #counters span").all_text_contents()
            counters = dict(zip(listed[::2], map(number, listed[1::2]), strict=True))
            self.assertEqual(counters, run["counters"])

    def test_the_source_adds_up_and_finds_its_assembly(self) -> None:
        page, run = self.open("reduce", "source")
        for pane in ["#source-lines", "#assembly"]:
            for cell, counter in [
                ("issues", "warp_instructions"),
                ("splits", "divergent_branches"),
            ]:
                counts = page.locator(f"{pane} td.{cell}").all_text_contents()
                self.assertEqual(sum(map(number, counts)), run["counters"][counter])
        page.locator("#source-lines tr", has_text="atomicAdd").click()
        self.assertIn("atom.add", " ".join(page.locator("#assembly .chosen").all_text_contents()))

    def test_the_timeline_zooms_moves_and_chooses(self) -> None:
        page, run = self.open("reduce", "timeline")
        page.click("#zoom-all")
        self.assertEqual(self.shown_cycles(page), range(run["cycles"]))
        whole = page.locator("#warps").screenshot()
        page.click("#zoom-in")
        half = self.shown_cycles(page)
        self.assertAlmostEqual(len(half), run["cycles"] / 2, delta=2)
        self.assertNotEqual(page.locator("#warps").screenshot(), whole)

        page.hover("#warps", position={"x": 800, "y": 80})
        page.mouse.wheel(0, -100)
        page.wait_for_selector(f"#range:not(:text-is('cycles {half[0]:,} to {half[-1]:,}'))")
        closer = self.shown_cycles(page)
        self.assertLess(len(closer), len(half))
        page.mouse.down()
        page.mouse.move(600, 260, steps=2)
        page.mouse.up()
        moved = self.shown_cycles(page)
        self.assertGreater(moved.start, closer.start)

        page.dblclick("#warps", position={"x": 800, "y": 80})
        page.wait_for_selector("#datapath")
        self.assertIn(int(page.input_value("#cycle")), moved)
        self.assertEqual(page.inner_text("#stack h2"), "SIMT stack of slot 1")

    def test_the_stepper_shows_the_textbook_stack(self) -> None:
        page, _ = self.open("stack", "stepper")
        stacks = []
        for _ in range(10):
            page.click("#next-issue")
            rows = page.locator("#stack tbody tr").all()
            masks = [row.locator(".mask").get_attribute("title") for row in rows]
            labels = ["".join(row.locator("b").all_text_contents()) for row in rows]
            stacks.append([f"{names}{mask}" for names, mask in zip(labels, masks, strict=True)])
        self.assertIn(["G B 1110", "G F 0001", "G 1111"], stacks)
        self.assertIn(["E C 1000", "E D 0110", "G E 1110", "G F 0001", "G 1111"], stacks)

    def test_the_stepper_shows_the_paths_of_independent_threads(self) -> None:
        page, _ = self.open("paths", "stepper")
        seen = set()
        for _ in range(14):
            page.click("#next-issue")
            for row in page.locator("#stack tbody tr").all():
                threads = (row.locator(".mask").get_attribute("title") or "").count("1")
                seen.add((row.locator("td").first.inner_text(), threads))
        expected = {("active", 32), ("active", 4), ("ready", 28), ("active", 28), ("blocked", 4)}
        self.assertLessEqual(expected, seen)

    def test_each_scheduler_of_each_core_can_be_shown(self) -> None:
        page, run = self.open("options", "summary")
        cells = page.locator("tr[data-counter] td:nth-child(3)").all_text_contents()
        self.assertEqual(sum(map(number, cells)), 4 * run["cycles"])
        self.assertIn("L2 hits", page.inner_text("main"))
        self.show(page, "stepper")
        for label, slots in [
            ("core 1, scheduler 1", ["1", "3"]),
            ("core 0, scheduler 0", ["0", "2"]),
        ]:
            page.select_option("#partition", label=label)
            page.click("#next-issue")
            self.assertEqual(page.locator("#slot option").all_text_contents(), slots)
            self.assertIn("issuing", page.inner_text(f"tr[data-slot='{slots[0]}']"))
            self.assertNotRegex(page.inner_text("main"), "undefined|NaN")
        page.goto(page.url.replace("#stepper", "#timeline/500/3/1"))
        page.wait_for_selector("#warps")
        self.assertEqual(page.input_value("#partition"), "3")

    def test_stepping_keeps_to_the_window_and_shows_rows_pass(self) -> None:
        page, _ = self.open("window", "stepper/1000")
        page.click("#back")
        self.assertEqual(page.input_value("#cycle"), "1000")
        reads = 0
        for cycle in range(1001, 1031):
            page.keyboard.press("ArrowRight")
            self.assertEqual(page.input_value("#cycle"), str(cycle))
            passing = page.locator("[data-bank] .granted").count()
            lines = page.locator("[data-collector] text.read").all_text_contents()
            shown = sum(line.count(",") + 1 for line in lines)
            # One line names all the rows of an instruction, unless one of them has to wait.
            waiting = page.locator("[data-collector] text.conflict").count()
            self.assertLessEqual(shown, passing)
            if waiting == 0:
                self.assertEqual(shown, passing)
            self.assertEqual(shown + waiting > 0, passing > 0)
            self.assertNotRegex(page.inner_text("main"), "undefined|NaN")
            reads += passing
        self.assertGreater(reads, 0)
        page.fill("#cycle", "99999")
        page.keyboard.press("Enter")
        self.assertEqual(page.input_value("#cycle"), "1199")

    def test_a_window_past_the_end_says_so(self) -> None:
        page, _ = self.open("missed", "summary")
        for view in ["timeline", "stepper"]:
            self.show(page, view)
            self.assertIn("ended before", page.inner_text(f"section[data-view={view}]"))

    def test_a_deadlock_has_a_report_too(self) -> None:
        page, run = self.open("deadlock", "summary")
        self.assertEqual(page.inner_text(".error pre"), run["error"]["message"])
        page.goto(page.url.replace("#summary", "#stepper/5000"))
        page.wait_for_selector("#stack")
        self.assertEqual(page.locator("#stack tbody tr").count(), 2)

    def test_markup_stays_text(self) -> None:
        page, _ = self.open("markup", "summary")
        for view in VIEWS:
            self.show(page, view)
        self.assertIn("mark<script>", page.inner_text("#kernel"))
        self.assertIn("mark<script>", page.title())
        source = page.text_content("#source-lines") or ""
        self.assertIn("<img src=x onerror=alert(1)>.cu", source)
        self.assertIn('</script><script>alert(2)</script><!-- <b id="planted">', source)
        self.assertEqual(page.locator("img, #planted").count(), 0)
        self.assertEqual(page.locator("script").count(), 2)


if __name__ == "__main__":
    unittest.main()
