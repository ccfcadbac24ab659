"""`halostep info`."""

import re
import shutil
import subprocess

import h5py
import harness

DECK = """
title: A ramp
grid: {cells: [8, 4]}
parameters: {rate: 1}
fields: {u: {initial: x, units: K}}
scalars: {count: 0}
kernels: [u += dt/rate, count += 1]
time: {dt: 0.5, steps: 6}
history: {every: 2, values: {top: maximum(u)}}
snapshots: {every: 3, stride: 2}
checkpoint: {every: 4}
"""


def state_of(folder):
    paths = [folder, *folder.rglob("*")]
    return {path: (path.lstat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths}


class Info(harness.Case):
    def info(self, *words, status=0):
        """What it prints, with no runs of spaces, once it is seen to have changed nothing."""
        before = state_of(self.home)
        process = self.command("info", *words, status=status)
        self.assertEqual(state_of(self.home), before)
        return re.sub(" +", " ", process.stdout + process.stderr)

    def test_a_finished_run(self):
        folder = self.solve(DECK).folder.name
        state = (
            'a checkpoint of "A ramp" at step 6 (t = 3)\n count scalar 6\n u 8 x 4 float64 3.5 to 10.5 K\n'
        )
        self.assertEqual(
            self.info(f"{folder}/"),
            f"{folder}: a run that finished its steps at step 6 (t = 3)\n 3 snapshots, of steps 0 to 6\n"
            " 2 checkpoints, of steps 4 to 6\n history.csv: 4 rows, up to step 6\n"
            f"{folder}/checkpoint_000000006.h5: {state}",
        )
        self.assertEqual(self.info(f"{folder}/latest.h5"), f"{folder}/latest.h5: {state}")
        snapshot = f"{folder}/snapshot_000000003.h5"
        self.assertIn(
            'a snapshot of "A ramp" at step 3 (t = 1.5)\n u 4 x 2 float64 2 to 8 K', self.info(snapshot)
        )
        self.assertIn("only a checkpoint holds a deck", self.info(snapshot, "--deck", status=2))
        with open("/dev/full", "w") as full:
            words = [harness.PROGRAM, "info", self.home / folder, "--deck"]
            self.assertEqual(subprocess.run(words, stdout=full, stderr=full, check=False).returncode, 1)

    def test_the_deck_makes_the_same_results(self):
        first = self.solve(DECK, "time.steps=5")
        deck = self.command("info", "--deck", first.folder).stdout
        with h5py.File(first.folder / "latest.h5") as file:
            self.assertEqual(deck, file.attrs["deck"].decode())
        self.assert_same_bits(self.solve(deck).fields, first.fields)

    def test_a_run_without_checkpoints(self):
        folder = self.solve(DECK, "checkpoint=none", "time.end=2").folder
        self.assertRegex(
            self.info(folder), r"(?s)finished at its end time at step 4 \(t = 2\).*a snapshot of"
        )
        self.assertEqual(self.solve(self.command("info", folder, "--deck").stdout).report["steps"], 4)
        (folder / "report.json").unlink()
        self.assertIn("holds no checkpoint or report", self.info(folder, "--deck", status=2))

    def test_a_run_that_failed(self):
        self.command(
            "run", self.deck(DECK), "-o", "out", "--devices", "cpu", "--set", "rate=1e-308", status=3
        )
        self.assertIn("a run that failed, with a solution that was not finite", self.info("out"))

    def test_a_run_that_goes_on_and_then_ends(self):
        quiet = ["--set", "snapshots=null", "--set", "history=null"]
        for end, expected in (("kill", "was killed"), ("terminate", "was stopped by a signal at step")):
            process = self.start_long_run(self.deck(DECK), self.home / end, *quiet)
            for _ in range(10):  # while its checkpoints come and go
                self.assertRegex(self.command("info", end).stdout, r"(?s)is still going.*u +8 x 4 float64")
            self.assertIsNone(process.poll())
            getattr(process, end)()
            process.wait()
            self.assertRegex(self.info(end), f"(?s)a run that {expected}.*u 8 x 4 float64")

    def test_damage(self):
        folder = self.solve(DECK).folder
        older, newest = sorted(folder.glob("checkpoint_*"))
        with h5py.File(newest) as file:
            offset = file["u"].id.get_chunk_info(0).byte_offset
        with open(newest, "r+b") as file:
            file.seek(offset)
            file.write(b"junk")
        self.assertRegex(self.info(newest, status=2), "^cannot read .*, in the values of 'u'")
        self.assertRegex(self.info(folder), r"6.h5'.*trying the one before\n.*4.h5: a checkpoint .* step 4")
        older.write_bytes(older.read_bytes()[:2000])
        self.assertRegex(self.info(folder, status=2), r"(?s)finished its steps.*4.h5': truncated.*damaged")

    def test_a_sweep(self):
        words = ["sweep", self.deck(DECK), "-o", "out", "--devices", "cpu:1", "--vary", "rate=3,5,oops"]
        self.command(*words, status=2)
        with open(self.home / "out" / "sweep.csv", "a") as ledger:
            ledger.write("3,7,finis")
        self.assertRegex(
            self.info("out"),
            "^out: a sweep that has ended\n sweep.csv: 2 cases finished, 1 failed, 0 stopped\n"
            " case 2 failed: .*oops.*\n$",
        )
        self.assertIn("one of its cases", self.info("out", "--deck", status=2))
        self.assertIn("rate: 5", self.info("out/case_0001", "--deck"))

    def test_what_is_no_result(self):
        newer = shutil.copy(harness.ROOT / "tests" / "data" / "format1.h5", self.home / "newer.h5")
        with h5py.File(newer, "r+") as file:
            file.attrs["format_version"] = 99
        h5py.File(self.home / "other.h5", "w").close()
        for path, expected in [
            ("absent", "No such file"),
            (".", "holds no results"),
            (self.deck(DECK), "no checkpoint or snapshot"),
            ("other.h5", "is HDF5, but no checkpoint"),
            ("newer.h5", "use a newer one"),
        ]:
            self.assertIn(expected, self.info(path, status=2))


if __name__ == "__main__":
    harness.main()
