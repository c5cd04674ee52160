"""What each view of one launch shows."""

from pages import VIEWS, Report, number


class Views(Report):
    def test_the_summary_has_the_counters(self) -> None:
        for name in ["reduce", "window"]:
            page, run = self.open(name, "summary")
            self.assertEqual(number(page.inner_text("#cycles")), run["cycles"])
            self.assertEqual(page.inner_text("#ipc"), f"{run['ipc']:.3f}")
            uses = {
                row.get_attribute("data-use"): number(row.locator("td").nth(2).inner_text())
                for row in page.locator("tr[data-use]").all()
            }
            self.assertEqual(sum(uses.values()), run["cycles"])
            self.assertLessEqual(uses.items(), run["profile"]["cycle_uses"].items())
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
        cells = page.locator("tr[data-use] td:nth-child(3)").all_text_contents()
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
        page.goto(page.url.split("#")[0] + "#timeline/500/3/1")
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
        page.goto(page.url.split("#")[0] + "#stepper/5000")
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
        self.assertEqual(page.locator("script").count(), 3)

    def test_the_top_finding_leads_to_its_line(self) -> None:
        page, run = self.open("columns", "summary")
        finding = run["profile"]["findings"][0]
        self.assertEqual(finding["kind"], "bank-conflict")
        self.assertIn(finding["advice"], page.inner_text(".findings li"))
        page.click(".findings a")
        row = page.inner_text("#source-lines .chosen")
        self.assertEqual(int(row.split()[0]), finding["line"])
        self.assertIn(f"{run['traffic']['bank_conflicts']:,} bank conflicts", row)

    def test_shares_are_of_the_threads_that_there_are_and_never_round_to_nothing(self) -> None:
        page, _ = self.open("stack", "source")
        self.assertEqual(page.inner_text("#assembly td.lanes"), "100%")
        page, _ = self.open("units", "source")
        self.assertNotIn("0%", page.locator("td.share").all_text_contents())

    def test_the_stepper_shows_the_memory_system_and_every_unit(self) -> None:
        page, _ = self.open("options", "stepper")
        busy = page.evaluate("""() => [...Array(1500).keys()].flatMap((cycle) => {
            go({ cycle });
            return [...document.querySelectorAll(".part.busy")].map((it) => it.dataset.part);
        })""")
        self.assertEqual(set(busy), {"Load/store unit", "L1 cache", "L2", "DRAM"})
        page, _ = self.open("units", "stepper")
        units = page.locator("[data-unit] .title").all_text_contents()
        self.assertLessEqual({"FP64 unit", "Half unit", "Tensor unit"}, set(units))
