"""The pages that have several launches."""

import json
from pathlib import Path

from pages import Report, number


class Launches(Report):
    def test_a_programs_timeline_leads_to_each_launch_on_the_rtl(self) -> None:
        page, stats = self.open("program", "")
        streams = page.locator(".stream").all()
        self.assertEqual(
            [it.locator("small, .span").all_text_contents() for it in streams],
            [["default stream", "clear", "clear", "copy to the host"], ["stream 1", "racy"]],
        )
        self.assertEqual(page.locator("a.span").all_text_contents(), ["clear", "racy"])
        page.click("a.span:text('racy')")
        self.assertEqual(number(page.inner_text("#cycles")), stats["launches"][2]["cycles"])
        self.assertIn("a race on offset 0", page.inner_text("section .warning"))
        page.go_back()
        page.wait_for_selector(".stream")

    def test_two_runs_stand_side_by_side(self) -> None:
        page, _ = self.open("both", "")
        runs = [json.loads(Path(f"{it}.json").read_text()) for it in ["columns", "reduce"]]
        cycles = [it["cycles"] for it in runs]
        cells = "tr[data-name=Cycles] td.number:not(.faint)"
        self.assertEqual(list(map(number, page.locator(cells).all_text_contents())), cycles)
        page.locator(".chooser a").last.click()
        self.assertEqual(number(page.inner_text("#cycles")), cycles[1])
        self.show(page, "compare")
        self.assertEqual(list(map(number, page.locator(cells).all_text_contents())), cycles[::-1])
