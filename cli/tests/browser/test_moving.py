"""Moving about in a report, and in a window of any size."""

from pages import VIEWS, Report, number

# The text that is cut short, or is so narrow that it has a few letters in each line.
CRAMPED = """() => [...document.querySelectorAll("section:not([hidden]) td")].filter((cell) => {
    const { width, height } = cell.getBoundingClientRect();
    return cell.scrollWidth > cell.clientWidth + 1 || (width > 0 && width < 60 && height > 90
        && cell.textContent.length > 20);
}).map((cell) => cell.textContent)"""

SPILLING = """() => [document.documentElement, ...document.querySelectorAll(".card")]
    .filter((it) => it.scrollWidth > it.clientWidth + 1 && !it.querySelector(":scope > #datapath"))
    .map((it) => it.textContent.slice(0, 40))"""

# How red the margin of the timeline is.
MARGIN_RED = """(() => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    pen.drawImage(document.getElementById("warps"), 0, 0);
    return pen.getImageData(0, 0, 1, 1).data[0];
})()"""


class Moving(Report):
    def test_a_click_chooses_the_cycle_under_it_after_zooming_and_dragging(self) -> None:
        page, _ = self.open("tiled", "timeline")
        page.click("#zoom-all")
        page.hover("#warps", position={"x": 1000, "y": 80})
        for _ in range(12):
            before = page.inner_text("#range")
            page.mouse.wheel(0, -100)
            page.wait_for_selector(f"#range:not(:text-is('{before}'))")
        page.mouse.down()
        page.mouse.move(700, 260, steps=2)
        page.mouse.up()
        shown = self.shown_cycles(page)
        self.assertNotIn(int(page.input_value("#cycle")), shown)
        page.click("#warps", position={"x": 100, "y": 100})
        self.assertEqual((self.shown_cycles(page), page.input_value("#slot")), (shown, "2"))
        page.hover("#warps", position={"x": 800, "y": 30})
        under = number(page.inner_text("#tip div").removeprefix("Cycle "))
        page.click("#warps", position={"x": 800, "y": 30})
        self.assertIn(under, shown)
        self.assertEqual((int(page.input_value("#cycle")), self.shown_cycles(page)), (under, shown))

    def test_the_place_outlasts_a_reload_and_going_back(self) -> None:
        page, _ = self.open("options", "stepper")
        page.select_option("#partition", label="core 1, scheduler 1")
        page.select_option("#slot", "3")
        page.fill("#cycle", "700")
        page.keyboard.press("Enter")
        self.assertTrue(page.url.endswith("#stepper/700/3/1"))
        page.reload()
        self.show(page, "timeline")
        page.click("#forward")
        page.go_back()
        page.wait_for_selector("#datapath")
        values = [page.input_value(it) for it in ["#cycle", "#slot", "#partition"]]
        self.assertEqual(values, ["700", "3", "3"])

    def test_a_cycle_that_was_not_recorded_is_not_replaced_in_silence(self) -> None:
        page, _ = self.open("window", "stepper/5")
        self.assertIn("Cycle 5 was not recorded", page.inner_text("#notice"))
        page.click("#forward")
        self.assertFalse(page.is_visible("#notice"))
        page.fill("#cycle", "1200")
        page.keyboard.press("Enter")
        self.assertIn("so this is cycle 1,199", page.inner_text("#notice"))

    def test_the_keyboard_leads_from_a_branch_to_a_cycle_in_which_it_splits(self) -> None:
        page, _ = self.open("stack", "source")
        row = page.locator("#assembly tbody tr:has(.splits:not(:empty))").first
        branch = row.locator(".code").inner_text()
        row.focus()
        for key in ["ArrowDown", "ArrowUp", "Enter"]:
            page.keyboard.press(key)
        page.locator("#splits a").first.press("Enter")
        page.wait_for_selector("#near")
        self.assertIn(branch, page.inner_text("#near .chosen"))

    def test_the_keys_step_after_any_control(self) -> None:
        page, _ = self.open("options", "stepper/500")
        for control in ["#slot", "#partition", "#scrubber", "#cycle", "#forward"]:
            before = [page.input_value(it) for it in ["#cycle", "#slot"]]
            page.press(control, "ArrowRight")
            after = [page.input_value(it) for it in ["#cycle", "#slot"]]
            self.assertEqual(after, [str(int(before[0]) + 1), before[1]], control)

    def test_play_stops_with_its_view_and_the_timeline_follows_the_colours(self) -> None:
        page, _ = self.open("reduce", "stepper")
        page.click("#play")
        self.assertEqual(page.inner_text("#play"), "Pause")
        self.show(page, "timeline")
        self.assertEqual(page.inner_text("#play"), "Play")
        self.assertEqual(page.evaluate(MARGIN_RED), 255)
        page.emulate_media(color_scheme="dark")
        page.wait_for_function(f"() => {MARGIN_RED} < 64")

    def test_every_view_fits_three_widths(self) -> None:
        views = [("tiled", it) for it in VIEWS] + [("program", "program"), ("both", "compare")]
        for width in [390, 1024, 1400]:
            for name, view in views:
                with self.subTest(width=width, view=view):
                    page, _ = self.open(name, "stepper/3000" if view == "stepper" else view, width)
                    self.assertEqual(page.evaluate(CRAMPED), [])
                    self.assertEqual(page.evaluate(SPILLING), [])
                    if view == "timeline":
                        page.click("#warps", position={"x": width // 3, "y": 30})
                        self.assertIn(int(page.input_value("#cycle")), self.shown_cycles(page))
                        self.assertGreater(page.evaluate("built.get('timeline').width"), width / 2)
