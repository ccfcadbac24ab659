"""Times decks through `halostep run`. HALOSTEP names the program."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
STEADY_SECONDS = 2  # a run that steps for longer is not repeated
WARM_AT_ONCE = 6

Report = dict[str, Any]


@dataclass(frozen=True)
class Run:
    deck: str  # its path from this folder, less ".yaml"
    settings: tuple[str, ...] = ()
    plain: bool = False
    options: tuple[str, ...] = ()  # more words, which may name other devices

    def having(self, *settings: str) -> Run:
        return replace(self, settings=self.settings + settings)

    @property
    def path(self) -> Path:
        return HERE / f"{self.deck}.yaml"

    @property
    def words(self) -> list[str]:
        """For `halostep run` or `halostep check`."""
        settings = [word for setting in self.settings for word in ("--set", setting)]
        return [str(self.path), *settings, *["--plain"] * self.plain, *self.options]


@dataclass
class Runner:
    devices: str
    settings: list[str]  # for every run, after its own
    repeats: int
    failed: bool = False

    def start(self, run: Run, folder: str, env: dict[str, str]) -> subprocess.CompletedProcess[str]:
        command = [os.environ["HALOSTEP"], "run", "--devices", self.devices, "-o", folder]
        command += run.having(*self.settings).words
        return subprocess.run(command, env=os.environ | env, capture_output=True, text=True, check=False)

    def once(self, run: Run, **env: str) -> Report | None:
        """The run's report, with the seconds of the whole process as `wall_seconds`. A failure is shown, and
        leaves a gap in the table."""
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            process = self.start(run, folder, env)
            wall = time.perf_counter() - began
            if process.returncode:
                print(f"{' '.join(run.words)} failed: {process.stderr.strip()}", file=sys.stderr)
                self.failed = True
                return None
            return {**json.loads(Path(folder, "report.json").read_text()), "wall_seconds": wall}

    def median(self, run: Run) -> Report | None:
        """The report with the median rate."""
        reports: list[Report] = []
        while len(reports) < self.repeats and not (reports and reports[0]["step_seconds"] > STEADY_SECONDS):
            report = self.once(run)
            if report is None:
                return None
            reports.append(report)
        return sorted(reports, key=lambda report: report["gcells_per_second"])[(len(reports) - 1) // 2]

    def warm(self, run: Run) -> None:
        """Fills the cache. A false requirement ends the run after compiling, before its first step."""
        with tempfile.TemporaryDirectory() as folder:
            self.start(run.having("require.warming={that: 0, message: only compiling}"), folder, {})

    def time_all(self, runs: Iterable[Run]) -> dict[Run, Report]:
        """Compiles them side by side, and then times one at a time. Those that fail are left out."""
        different = list(dict.fromkeys(runs))
        if len(different) > 1:
            with ThreadPoolExecutor(min(WARM_AT_ONCE, os.cpu_count() or 1)) as pool:
                list(pool.map(self.warm, different))
        reports = {}
        for count, run in enumerate(different, 1):
            if report := self.median(run):
                reports[run] = report
                label = f"{count}/{len(different)} {run.deck}{' --plain' * run.plain}"
                print(f"{label}: {report['gcells_per_second']:.4g}", file=sys.stderr)
        return reports
