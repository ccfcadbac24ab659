"""`halostep scale`. Its figures are checked against each other, never against a speed."""

import csv
import signal
import subprocess
import unittest
from xml.etree import ElementTree

import harness
import numpy as np
from decks import CAHN_HILLIARD, LINE, SLIM_SHOT

TITLE = 'title: a <b> & "c", =d\n'


class Scale(harness.Case):
    def study(self, text, *more, workers=3, **options):
        words = ["scale", self.deck(text), "-o", "study", "--devices", harness.devices(workers), *more]
        return self.command(*words, **options)

    def read_rows(self, kinds=("measured", "shared")):
        with open(self.home / "study" / "scaling.csv", newline="", encoding="utf-8") as file:
            return [row for row in csv.DictReader(file) if row["kind"] in kinds]

    def column(self, name, **options):
        return np.array([float(row[name]) for row in self.read_rows(**options)])

    def test_a_strong_study(self):
        printed = self.study(TITLE + SLIM_SHOT, "--repeats", "2").stdout
        self.assertEqual(
            sorted(p.name for p in (self.home / "study").iterdir()), ["scaling.csv", "scaling.svg"]
        )
        workers, seconds = self.column("workers"), self.column("seconds")
        self.assertEqual(list(workers), [1, 2, 3])
        self.assertEqual({*self.column("steps")} | {*self.column("cells")}, {11, 19 * 5 * 17})
        np.testing.assert_allclose(
            seconds, (self.column("least_seconds") + self.column("most_seconds")) / 2, 2e-5
        )
        np.testing.assert_allclose(self.column("speed_up"), seconds[0] / seconds, 2e-5)
        np.testing.assert_allclose(self.column("efficiency"), seconds[0] / seconds / workers, 2e-5)
        np.testing.assert_allclose(self.column("gcells_per_second"), 11e-9 * 19 * 5 * 17 / seconds, 2e-5)
        self.assertTrue(all(self.column("setup_seconds") > 0) and all(self.column("compute_share") > 0))
        self.assertTrue(all(self.column("exchange_share")[1:] > 0))
        self.assertEqual([row["bits"] for row in self.read_rows()], ["same"] * 3)
        self.assertEqual(printed.count("  same"), 3)
        shared = self.column("devices") < workers
        self.assertEqual([row["kind"] == "shared" for row in self.read_rows()], list(shared))
        self.assertEqual(printed.count("SHARING"), shared.sum())
        words = [e.text for e in ElementTree.parse(self.home / "study" / "scaling.svg").iter() if e.text]
        self.assertIn('a <b> & "c", =d: strong scaling', words)
        self.assertEqual("workers share a device" in words, shared.any())
        self.assertEqual("predicted, not measured" in words, harness.BACKEND != "cpu")

    def test_a_weak_study_grows_along_the_last_axis(self):
        decks = [(LINE, 601), (CAHN_HILLIARD, 131 * 31)]
        for text, cells in harness.sample(decks, brief=2, turn=harness.BACKEND == "cpu"):
            self.study(text, "--weak", "--counts", "2,3", "--steps", "4", "--repeats", "1", "--overwrite")
            self.assertEqual(list(self.column("cells")), [2 * cells, 3 * cells])
            seconds = self.column("seconds")
            np.testing.assert_allclose(self.column("efficiency"), seconds[0] / seconds, 2e-5)
            self.assertEqual([(row["bits"], row["steps"]) for row in self.read_rows()], [("same", "4")] * 2)

    @unittest.skipIf(harness.BACKEND == "cpu", "only GPUs are predicted")
    def test_predictions_are_marked(self):
        printed = self.study(CAHN_HILLIARD, "--repeats", "1", workers=2).stdout
        self.assertEqual(list(self.column("workers", kinds=["predicted"])), [2, 4, 8])
        self.assertEqual(printed.count("PREDICTED, not measured"), 3)
        for row in self.read_rows(["predicted"]):
            self.assertEqual((row["bits"], row["compute_share"], row["devices"]), ("", "", row["workers"]))
            self.assertTrue(0 < float(row["efficiency"]) < 1.5)
        np.testing.assert_allclose(self.column("model_seconds")[0], self.column("seconds")[0], 1e-3)

    @unittest.skipUnless(harness.BACKEND == "emulated", "needs a program that is wrong")
    def test_other_bits_are_found_out(self):
        self.program = harness.FORGETFUL
        line = next(n for n, text in harness.waits().items() if "precede" in text and "ARRIVALS" in text)
        env = {"HALOSTEP_FORGOTTEN_LINE": str(line), "HALOSTEP_EMULATOR_LATE": "1 arrivals"}
        finite = (
            "grid: {cells: [9, 40]}\nboundary: extend\nfields: {u: {initial: random()}}\ntime: {steps: 9}\n"
        )
        finite += "kernels: u = where(u[y-1] > 0, u[y-1], 0) + 1\n"
        process = self.study(finite, "--plain", "--repeats", "1", workers=2, env=env, status=1)
        self.assertIn("2 workers gave other bits than 1 did", process.stderr)
        self.assertEqual([row["bits"] for row in self.read_rows()], ["same", "differ"])

    @unittest.skipUnless(harness.BACKEND == "cpu", "the same on every back end")
    def test_a_long_deck_is_cut_short_and_a_signal_leaves_the_rows_so_far(self):
        deck = self.deck(
            LINE.replace("steps: 11", "steps: 1e12").replace("0.1*t", "0").replace("outside: t", "outside: 0")
        )
        words = [harness.PROGRAM, "scale", deck, "-o", "study", "--devices", "cpu:2", "--repeats", "1"]
        with subprocess.Popen(
            words, cwd=self.home, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as process:
            next(line for line in process.stdout if "same" in line)
            process.send_signal(signal.SIGTERM)
            self.assertIn("stopped, with 1 row of the study written", process.communicate()[1])
        self.assertEqual(process.returncode, 75)
        self.assertTrue(100 < self.column("steps")[0] < 1e12)
        self.assertEqual(len(list((self.home / "study").iterdir())), 2)

    @unittest.skipUnless(harness.BACKEND == "cpu", "the same on every back end")
    def test_refusals(self):
        np.save(self.home / "c.npy", np.zeros((31, 131)))
        for more, expected in [
            (["--counts", "1,4"], "at most the 3"),
            (["--counts", "2,1"], "must rise"),
            (["--counts", "1,,2"], "such as 1,2,4"),
            (["--repeats", "0"], "from 1 up"),
            (["--steps", "1.5"], "from 1 up"),
            (["--set", "time.steps=0"], "takes no step"),
            (["--weak", "--set", "fields.c.initial={file: c.npy}"], "'c' comes from a file"),
            (["--trace", "t"], "scale does not take --trace"),
        ]:
            with self.subTest(more):
                self.assertIn(expected, self.study(CAHN_HILLIARD, *more, status=2).stderr)
        self.study(CAHN_HILLIARD, "--repeats", "1", workers=1)
        before = self.read_rows()
        self.assertIn("holds a study", self.study(CAHN_HILLIARD, status=2).stderr)
        self.assertEqual(self.read_rows(), before)


if __name__ == "__main__":
    harness.main()
