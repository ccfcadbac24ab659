"""compute-sanitizer finds nothing in the kernels or the copies."""

import os
import shutil
import subprocess
import unittest

import decks
import harness

TOOLS = {"memcheck": ["--leak-check", "full"], "racecheck": [], "initcheck": [], "synccheck": []}
LARGER = ["--set", "grid.cells=[149, 83, 47]", "--set", "time.dt=1e-6"]
# A deck, its workers, a schedule and more words. Left alone, grids this small would take few kinds of tile.
CASES = [
    (decks.HEAT_3D, 3, "steps=3,rings=3,paced=2,shell=2", LARGER),
    (decks.CAHN_HILLIARD, 2, "steps=2,turned=2", []),
    (decks.RING_2D, 1, "steps=2,turned=1,rings=3", []),
    (decks.MAXWELL, 2, "steps=2,rings=3,eager=2", []),
    (decks.WIDE_WAVE, 1, "steps=1,rings=2", []),
    (decks.LINE, 3, "", []),
    (decks.SHOT, 3, "steps=2,rings=1", []),
    (decks.SHOT, 5, "", ["--plain"]),
    (decks.COUPLED, 2, "", []),
    (decks.SHOT, 2, "", ["--set", "snapshots={every: 4, stride: 2}", "--set", "images={every: 5}"]),
]


@unittest.skipUnless(shutil.which("compute-sanitizer"), "compute-sanitizer is not on the path")
class Sanitizer(harness.Case):
    def check(self, tool):
        for deck, workers, schedule, more in CASES:
            words = [harness.PROGRAM, "run", self.deck(deck), "--devices", harness.devices(workers), *more]
            command = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "9", *TOOLS[tool], *words]
            env = os.environ | {"HALOSTEP_SCHEDULE": schedule}
            process = subprocess.run(
                command, cwd=self.home, env=env, capture_output=True, text=True, check=False
            )
            self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
            self.assertRegex(process.stdout, r"finished at step 11(.|\n)*SUMMARY: 0 (errors|hazards)")

    def test_memcheck(self):
        self.check("memcheck")

    def test_racecheck(self):
        self.check("racecheck")

    def test_initcheck(self):
        self.check("initcheck")

    def test_synccheck(self):
        self.check("synccheck")


if __name__ == "__main__":
    harness.main()
