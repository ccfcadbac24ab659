"""The ways that halos take, under delays and failures, and the trace that shows them."""

import itertools
import json
import os
import re
import unittest
from collections import defaultdict

import harness
from decks import CAHN_HILLIARD, COUPLED, RING_2D, SLIM_SHOT, WIDE_WAVE

NVTX_LISTENER = os.environ.get("HALOSTEP_NVTX_LISTENER")  # the library of nvtx_listener.c

needs_emulator = unittest.skipUnless(harness.BACKEND == "emulated", "needs a driver that does as it is told")

# Fused steps with probes, in small tiles that are quick to emulate; and then reductions and a repeat.
STRESSED = [
    (SLIM_SHOT, ["time.steps=6"], "steps=2,rounds=2,cells=2,rows=1,lanes=16,threads=64"),
    (COUPLED, ["time.steps=2", "kernels.1.repeat=9"], None),
]
# The worker in the middle comes first, since its delays soonest show that a wait is missing.
DELAYS = [f"{worker} {what}" for worker in (1, 0, 2) for what in ("kernels", "copies", "arrivals", "thread")]


class Ways(harness.Case):
    def solve_by(self, way, deck, devices, env=None):
        folder = self.home / f"run{next(self.numbers)}"
        words = ["run", deck, "-o", folder, "--devices", devices, "--halo", way]
        return harness.Result(folder, self.command(*words, env=env))

    def test_a_loop_sends_periodic_halos_through_the_mailbox(self):
        for text, sends in ((WIDE_WAVE, True), (RING_2D, True), (CAHN_HILLIARD, False)):
            deck = self.deck(text)
            alone, looped = (self.solve_by(way, deck, harness.devices(1)) for way in ("pinned", "loop"))
            self.assert_same_bits(looped.fields, alone.fields)
            self.assertIsNone(alone.report["workers"][0]["mailbox"])
            self.assertEqual(looped.report["workers"][0]["mailbox"] is not None, sends)
            self.assertEqual("copying halos" in looped.process.stdout, sends)

    @unittest.skipIf(harness.BACKEND == "cpu", "only GPUs have peers")
    def test_peers_on_one_card(self):
        deck = self.deck(SLIM_SHOT)
        expected = self.solve(deck, plain=True).everything
        for way, memory in (("pinned", "pinned"), ("peer", "device")):
            result = self.solve_by(way, deck, "0,0,0")
            self.assert_same_bits(result.everything, expected)
            self.assertEqual([worker["mailbox"] for worker in result.report["workers"]], [memory] * 3)

    @needs_emulator
    def test_only_gpus_that_allow_it_are_peers(self):
        """The emulator's GPUs are peers in pairs. These slabs are deeper than any halo."""
        deck = self.deck(CAHN_HILLIARD.replace("[131, 31]", "[13, 200]"))
        result = self.solve_by("peer", deck, "0,1,1,2,3", env={"HALOSTEP_EMULATOR_GPUS": "4"})
        self.assert_same_bits(result.fields, self.solve(deck).fields)
        self.assertEqual(
            re.findall(r"^worker \d on gpu:(\d).*through (\w+) memory", result.process.stdout, re.MULTILINE),
            [("0", "device"), ("1", "device"), ("1", "pinned"), ("2", "pinned"), ("3", "device")],
        )


@needs_emulator
class Stress(harness.Case):
    def setUp(self):
        super().setUp()
        self.cases = [(self.deck(text), settings, schedule) for text, settings, schedule in STRESSED]
        self.expected = [
            self.solve(deck, *settings, plain=True).everything for deck, settings, _ in self.cases
        ]

    def stress(self, **env):
        trials = itertools.product(DELAYS, zip(self.cases, self.expected, strict=True))
        for delay, (case, expected) in harness.sample(trials, scant=5):
            deck, settings, schedule = case
            late = env | {"HALOSTEP_EMULATOR_LATE": delay}
            found = self.solve(deck, *settings, workers=3, schedule=schedule, env=late)
            self.assert_same_bits(found.everything, expected)

    def test_no_delay_changes_the_bits(self):
        self.stress()

    @unittest.skipIf(harness.SANITIZED, "it runs programs that are wrong on purpose")
    def test_every_wait_is_needed(self):
        self.program, waits = harness.FORGETFUL, harness.waits()
        self.assertGreaterEqual(len(waits), 7)
        deck, settings, schedule = self.cases[0]
        self.assert_same_bits(
            self.solve(deck, *settings, workers=3, schedule=schedule).everything, self.expected[0]
        )
        for number, line in waits.items():
            with self.subTest(line, line=number), self.assertRaises(AssertionError):
                self.stress(HALOSTEP_FORGOTTEN_LINE=str(number))

    def test_a_worker_that_fails_at_any_point_ends_the_run(self):
        deck, settings, schedule = self.cases[0]
        words = ["run", deck, "--devices", "0,0,0", "--overwrite", *harness.sets(*settings)]
        failed_in = set()
        later = itertools.count(20, 38 if harness.BRIEF else 19)
        for call in itertools.chain(range(1, 20), range(128, 140), later):
            env = {"HALOSTEP_SCHEDULE": schedule, "HALOSTEP_EMULATOR_FAIL": f"{call % 3} {call}"}
            process = self.command(*words, env=env, status=None)
            if not process.returncode:
                break
            self.assertEqual(process.returncode, 1, f"call {call}: {process.stderr}")
            failed_in.add(re.match(r"CUDA failed in cu([A-Za-z]+)", process.stderr)[1])
        self.assertLessEqual(
            {
                "StreamCreate",
                "ModuleLoadData",
                "MemAlloc",
                "LaunchKernelEx",
                "MemcpyAsync",
                "StreamSynchronize",
            },
            failed_in,
        )


class Trace(harness.Case):
    def run_traced(self, *more, **options):
        words = ["run", self.deck(CAHN_HILLIARD), "--devices", harness.devices(2), "--trace", "trace.json"]
        return self.command(*words, "-o", "out", "--overwrite", *more, **options)

    def read_tracks(self):
        """The events of each, by the names of its worker and of itself."""
        events = json.loads((self.home / "trace.json").read_text())["traceEvents"]
        workers = {e["pid"]: e["args"]["name"].split()[1] for e in events if e["name"] == "process_name"}
        names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
        tracks = defaultdict(list)
        for event in (event for event in events if event["ph"] == "X"):
            tracks[workers[event["pid"]], names[event["tid"]]].append(event)
        return tracks

    def test_it_shows_each_workers_kernels_copies_and_waits(self):
        result = harness.Result(self.home / "out", self.run_traced("--plain"))
        self.assert_same_bits(result.fields, self.solve(CAHN_HILLIARD).fields)
        tracks = self.read_tracks()
        kernels = {"pass"} if harness.BACKEND == "cpu" else {"edges", "interior"}
        for worker in "01":
            names = {
                track: {e["name"] for e in tracks[worker, track]}
                for track in ("kernels", "copies", "halos in", "thread")
            }
            self.assertLessEqual(kernels, names["kernels"])
            self.assertLessEqual({"send halos"}, names["copies"])
            self.assertEqual({"receive halos"}, names["halos in"])
            self.assertLessEqual({"set-up", "barrier", "send halos", "checkpoint", *kernels}, names["thread"])
            self.assertEqual({e["args"]["step"] for e in tracks[worker, "kernels"]} - {11}, {*range(11)})
            began = 1e6 * result.report["setup_seconds"]
            stepping = [e for e in tracks[worker, "kernels"] if e["ts"] > began and e["args"]["step"] < 11]
            self.assertLess(stepping[-1]["ts"], began + 1e6 * result.report["step_seconds"])
        for events in tracks.values():
            for before, after in itertools.pairwise(events):
                self.assertLessEqual(before["ts"] + before["dur"], after["ts"] + 1e-4)

    def test_it_replaces_only_a_trace(self):
        self.run_traced()
        self.run_traced("--set", "fields.c.initial=1e200*random()", status=3)
        self.assertIn("check for finite values", {e["name"] for e in self.read_tracks()["0", "thread"]})
        (self.home / "trace.json").write_text("notes")
        self.assertIn("is no trace", self.run_traced(status=2).stderr)
        self.assertEqual((self.home / "trace.json").read_text(), "notes")
        self.assertIn("cannot write 'absent/t'", self.run_traced("--trace", "absent/t", status=1).stderr)

    @unittest.skipIf(harness.BACKEND == "cpu", "NVTX comes with CUDA")
    @unittest.skipUnless(NVTX_LISTENER, "no CUDA Toolkit")
    def test_a_profiler_hears_the_same_ranges(self):
        heard = self.home / "heard"
        self.run_traced(env={"NVTX_INJECTION64_PATH": NVTX_LISTENER, "HALOSTEP_HEARD": str(heard)})
        shown = [e["name"] for worker in "01" for e in self.read_tracks()[worker, "thread"]]
        self.assertEqual(sorted(heard.read_text().splitlines()), sorted(shown + ["pop"] * len(shown)))


if __name__ == "__main__":
    harness.main()
