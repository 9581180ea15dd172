"""Tests of report.py, on results with round numbers."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

SCRIPT = Path(__file__).absolute().with_name("report.py")


class ReportTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def save(self, name: str, device: str, seconds: dict[str, float]) -> None:
        """A million rays of each set take the same time, and so does the build."""
        measures = ["build", "primary", "shadow", "bounce"]
        results = [
            {
                "device": device,
                "case": case,
                "timings": [
                    {"measure": measure, "count": 10**6, "seconds": time} for measure in measures
                ],
            }
            for case, time in seconds.items()
        ]
        (self.folder / name).write_text(json.dumps({"size": [8, 4], "results": results}))

    def report(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-B", str(SCRIPT), *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def test_machines_become_columns_and_gpus_bars(self) -> None:
        self.save("a.json", "gpu:0 (A & <B>)", {"one": 0.001, "two": 0.004, "three": 1})
        self.save("b.json", "cpu (2 threads)", {"one": 0.5, "two": 0.125})
        lines = self.report("a.json", "b.json", "--chart", "chart.svg").stdout.splitlines()
        self.assertIn("| Scene | A & <B> | cpu (2 threads) |", lines)
        self.assertIn("| two | 250 / 250 / 250 | 8 / 8 / 8 |", lines)
        self.assertIn("| three | 1 / 1 / 1 |  |", lines)
        self.assertIn(
            "| Geometric mean of the 2 in all columns | 500 / 500 / 500 | 4 / 4 / 4 |", lines
        )
        self.assertIn("| two | 4 / – / – | 125 / – / – |", lines)

        chart = ElementTree.parse(self.folder / "chart.svg")
        words = [text.text for text in chart.iterfind("{*}text")]
        self.assertIn("A & <B>", words)
        self.assertNotIn("cpu (2 threads)", words)
        _, _, one, two, *_ = (float(bar.attrib["width"]) for bar in chart.iterfind("{*}rect"))
        self.assertAlmostEqual(one / two, 4, places=1)

    def test_two_runs_on_one_card_are_both_kept(self) -> None:
        self.save("old.json", "gpu:0 (A)", {"one": 0.5})
        self.save("new.json", "gpu:0 (A)", {"one": 0.25})
        lines = self.report("old.json", "new.json").stdout.splitlines()
        self.assertIn("| Scene | A | A (new) |", lines)
        self.assertIn("| one | 2 / 2 / 2 | 4 / 4 / 4 |", lines)

    def test_another_file_is_refused_by_name(self) -> None:
        (self.folder / "stats.json").write_text("{}")
        for name in ["stats.json", "absent.json", "."]:
            refused = self.report(name)
            self.assertEqual((refused.returncode, refused.stdout), (1, ""))
            self.assertTrue(refused.stderr.startswith(name), refused.stderr)
