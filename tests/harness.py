"""Runs the command as a user would, on the back end that CTest names.

HALOSTEP is the program. HALOSTEP_TEST_BACKEND is `cpu` (the default), `gpu`, or `emulated`: the CUDA
path on the stand-in driver of tests/emulator, which CTest puts on the library path.
"""

import csv
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parent.parent
INPUTS = ROOT / "inputs"
PROGRAM = str(Path(os.environ.get("HALOSTEP", ROOT / "build" / "halostep")).resolve())
BACKEND = os.environ.get("HALOSTEP_TEST_BACKEND", "cpu")
FORGETFUL = os.environ.get("HALOSTEP_FORGETFUL")  # the program of forgetful_passes.c
FAULTY_DISK = os.environ.get("HALOSTEP_FAULTY_DISK")  # the library of faulty_disk.c
SANITIZED = os.environ.get("HALOSTEP_SANITIZED") == "ON"
BRIEF = os.environ.get("CI") == "ON"  # the slowest tests take a sample of their cases
SCANT = BRIEF and SANITIZED  # a smaller one, within the first so that its code is in the cache
SKIPPED = 77

repeats_host_paths = unittest.skipIf(SCANT, "other tests take the same paths through the sanitized code")
host_work = unittest.skipIf(BRIEF and BACKEND == "emulated", "the same test on the CPU will do")


def sample(cases, brief=1, scant=1, turn=0):
    """All of the cases, but in CI one in `brief`, and under the sanitizers there one in `scant` of those."""
    cases = list(cases)
    for apart in [brief] * BRIEF + [scant] * SCANT:
        cases = cases[turn % min(apart, len(cases)) :: apart]
    return cases


def devices(workers):
    """The value of --devices for this many workers."""
    return f"cpu:{workers}" if BACKEND == "cpu" else ",".join("0" * workers)


def sets(*settings):
    """The words that make these settings, each of which is KEY=VALUE."""
    return [word for setting in settings for word in ("--set", setting)]


def wait_until(condition, process):
    """Polls until the condition holds or the process has ended."""
    deadline = time.monotonic() + 300
    while process.poll() is None and not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"waited in vain for {process.args}")
        time.sleep(0.005)


def wait_for_checkpoint(folder, process):
    wait_until((folder / "latest.h5").exists, process)


def waits():
    """The lines that FORGETFUL can forget, by their numbers."""
    lines = (ROOT / "src" / "run" / "passes.c").read_text().splitlines()
    return {
        n: line.strip() for n, line in enumerate(lines, 1) if re.search(r"(meet_with|wait|precede)\(", line)
    }


def read_fields(path):
    with h5py.File(path, "r") as file:
        return {name: data[...] for name, data in file.items() if not h5py.h5ds.is_scale(data.id)}


def steps_in(folder):
    return sorted(int(path.stem.split("_")[1]) for path in folder.glob("checkpoint_*.h5"))


def names_in(folder):
    return {path.name for path in folder.iterdir() if not path.is_dir()}


class Result:
    """A finished run's folder."""

    def __init__(self, folder, process=None):
        self.folder, self.process = folder, process
        self.report = json.loads((folder / "report.json").read_text())

    @property
    def fields(self):
        return read_fields(self.folder / "latest.h5")

    @property
    def history(self):
        """The columns of history.csv, by name."""
        with open(self.folder / "history.csv", newline="", encoding="utf-8") as file:
            names, *rows = csv.reader(file)
        return dict(zip(names, np.array(rows, dtype=float).T, strict=True))

    def probe(self, name):
        """A probe's values, step, time and position, by those names."""
        with h5py.File(self.folder / "probes.h5", "r") as file:
            return {key: data[...] for key, data in file[name].items()}

    @property
    def everything(self):
        """The state and all the results, as one mapping of arrays."""
        found = self.fields
        for path in self.folder.glob("snapshot_*.h5"):
            found |= {f"{path.name}/{name}": values for name, values in read_fields(path).items()}
        for path in [*self.folder.glob("*.png"), *self.folder.glob("*.xdmf")]:
            found[path.name] = np.fromfile(path, np.uint8)
        if (self.folder / "history.csv").exists():
            found |= {f"history/{name}": column for name, column in self.history.items()}
        if (self.folder / "probes.h5").exists():
            with h5py.File(self.folder / "probes.h5", "r") as file:
                found |= {
                    f"{name}/{key}": data[...] for name, group in file.items() for key, data in group.items()
                }
        return found

    def coordinates(self, name):
        """The coordinates of a field's points, as arrays that broadcast, in the order x, y, z."""
        with h5py.File(self.folder / "latest.h5", "r") as file:
            scales = [dimension[0][...] for dimension in file[name].dims]
        return np.meshgrid(*scales, indexing="ij", sparse=True)[::-1]


class Case(unittest.TestCase):
    """A test with a folder of its own, `self.home`, in which commands run. `self.out` is `out` in it."""

    program = PROGRAM

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.home = Path(folder.name)
        self.out = self.home.resolve() / "out"
        self.numbers = itertools.count()

    def deck(self, deck):
        """The path of a deck that is given as a path or as text."""
        if isinstance(deck, Path):
            return deck
        path = self.home / f"deck{next(self.numbers)}.yaml"
        path.write_text(deck, encoding="utf-8")
        return path

    def command(self, *words, status=0, env=None, **options):
        """Runs halostep, and checks its exit status unless that is None."""
        process = subprocess.run(
            [self.program, *map(str, words)],
            cwd=self.home,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=600,
            check=False,
            **options,
        )
        if status is not None:
            self.assertEqual(process.returncode, status, f"{words}\n{process.stdout}{process.stderr}")
        return process

    def advance(self, words, settings, workers, plain=False, schedule=None, env=None, **options):
        """Runs a command that takes steps. Each setting is KEY=VALUE; `schedule` is a HALOSTEP_SCHEDULE."""
        words = [*words, "--devices", devices(workers), *sets(*settings), *["--plain"] * plain]
        env = {**(env or {}), **({"HALOSTEP_SCHEDULE": schedule} if schedule else {})}
        return self.command(*words, env=env, **options)

    def solve(self, deck, *settings, workers=1, plain=False, schedule=None, env=None, command="run"):
        """Runs a deck into a new folder."""
        folder = self.home / f"run{next(self.numbers)}"
        words = [command, self.deck(deck), "-o", folder]
        return Result(folder, self.advance(words, settings, workers, plain, schedule, env))

    def restart(self, path, *settings, **options):
        """The same from a folder or a checkpoint."""
        return self.solve(path, *settings, command="restart", **options)

    def resume(self, path, *settings, workers=2, more=(), **options):
        """Restarts in place, unless the words in `more` say otherwise, and gives the process."""
        return self.advance(["restart", path, *more], settings, workers, **options)

    def refusal(self, deck, *settings, workers=2):
        """What halostep says of a deck that it must refuse to run."""
        words = ["run", self.deck(deck), "-o", f"refused{next(self.numbers)}"]
        return self.advance(words, settings, workers, status=2).stderr

    def result(self):
        return Result(self.out)

    def faulty(self, fault, log=None):
        """The variables with which something goes wrong in the folder `out`, as faulty_disk.c describes."""
        return {
            "LD_PRELOAD": FAULTY_DISK,
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            "FAULTY_FOLDER": str(self.out),
            "FAULTY": fault,
        } | ({"FAULTY_LOG": str(log)} if log else {})

    def spawn(self, *words, env=None, **options):
        """Starts halostep, and kills it at the end of the test."""
        process = subprocess.Popen(
            [PROGRAM, *map(str, words)],
            env={**os.environ, **(env or {})},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **options,
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def start_long_run(self, path, folder, *more, **options):
        """Gives the process, once it has saved a checkpoint."""
        words = ["run", path, "-o", folder, "--devices", devices(2), "--set", "time.steps=1e12"]
        process = self.spawn(*words, *more, **options)
        wait_for_checkpoint(folder, process)
        return process

    def assert_same_bits(self, found, expected):
        self.assertEqual(sorted(found), sorted(expected))
        for name, values in expected.items():
            self.assertEqual((found[name].dtype, found[name].shape), (values.dtype, values.shape), name)
            bits = f"u{values.itemsize}"
            different = np.argwhere(found[name].view(bits) != values.view(bits))
            self.assertEqual(len(different), 0, f"'{name}' differs, first at {different[:4].tolist()}")


def main():
    """Runs the calling file's tests, or reports them skipped where they need a GPU and there is none."""
    probe = [PROGRAM, "devices", "--devices", "0"]
    if BACKEND == "gpu" and subprocess.run(probe, capture_output=True, check=False).returncode:
        print("skipped: no GPU can be used")
        sys.exit(SKIPPED)
    unittest.main()
