"""Opens reports in headless Chromium. `cli/inspect.rs` makes each, with its JSON beside it."""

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

    def open(self, name: str, view: str, width: int = 1400) -> tuple[Page, Any]:
        """A page that must ask for nothing, and raise no error or dialog. Also its run's JSON."""
        page = self.browser.new_page(viewport={"width": width, "height": 1200}, offline=True)
        address = Path(f"{name}.html").resolve().as_uri()
        trouble: list[str] = []
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error.stack)))
        page.on("dialog", lambda dialog: trouble.append(dialog.message))
        page.on(
            "request", lambda it: None if it.url.startswith(address) else trouble.append(it.url)
        )
        self.addCleanup(page.close)
        self.addCleanup(self.assertEqual, trouble, [])
        page.goto(f"{address}#{view}")
        run = Path(f"{name}.json")
        return page, json.loads(run.read_text()) if run.exists() else None

    def show(self, page: Page, view: str) -> None:
        page.click(f"nav a[href='#{view}']")
        page.wait_for_selector(f"section[data-view={view}] > :visible")

    def shown_cycles(self, page: Page) -> range:
        first, last = map(number, re.findall(r"[\d,]+", page.inner_text("#range")))
        return range(first, last + 1)
