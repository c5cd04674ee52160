"""What a student has after `pip install`: the notebook, and a clang inside Zig."""

import os
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import ziglang
from common import PROGRAM, InFolder

from heddle._command import script

NOTEBOOK = Path(__file__).resolve().parents[1] / "tour.ipynb"


class Student(InFolder):
    def test_the_notebook_runs_and_shows_a_report_a_table_and_a_figure(self):
        notebook = nbformat.read(NOTEBOOK, as_version=4)
        nbclient.NotebookClient(notebook, timeout=None).execute()
        shown = [it.get("data", {}) for cell in notebook.cells for it in cell.get("outputs", [])]
        pages = "".join(it.get("text/html", "") for it in shown)
        self.assertIn("<iframe", pages)
        self.assertIn("<table", pages)
        self.assertTrue(any("image/svg+xml" in it for it in shown))

    def test_zig_builds_a_whole_program(self):
        Path("p.cu").write_text(PROGRAM)
        zig = Path(ziglang.__file__).with_name("zig")
        line = [sys.executable, script(), "exec", "--backend=model", "p.cu", "5"]
        printed = subprocess.check_output(line, env={**os.environ, "HEDDLE_CLANG": str(zig)})
        self.assertEqual(printed, b"21\n")
