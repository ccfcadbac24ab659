"""Every schedule, number of workers and restart gives the bits of --plain on one worker.

The grids have prime sizes, and the program fills its padding with NaN.
"""

import unittest

import harness
from decks import CAHN_HILLIARD, COUPLED, HEAT_3D, LINE, MAXWELL, NESTED, RING_2D, SHOT, WIDE_WAVE

EMULATED = harness.BACKEND == "emulated"

TWO_MEANS = """
grid: {cells: [13, 11]}
boundary: {gradient: 0}
fields: {u: {initial: random()}}
kernels: |
  a = mean(laplace(u)^2)
  b = mean(u)
  u = u - b + 0.01*a
time: {steps: 2}
"""

KNOWN = """
precision: float32
grid: {cells: [75, 40]}
boundary: extend
fields: {a: , b: , c: , level: {initial: 1}, side: {layer: {x: 3}, initial: random()}}
kernels:
  - |
    a += exp(side + 1.3) + exp(side + 4.5) + tanh(side + 0.7) + sin(a)
    b += 1/((side + 1.7)^2 + 0.4) + 1/((side + 0.9)^2 + 0.1) + sqrt(side + 3.3)
    c += exp(level) + exp(2*level) + level^0.3
  - level = 3.7
time: {steps: 4}
"""

DRIFT = """
precision: float32
grid: {cells: [40, 9], periodic: [x, y]}
fields: {u: {initial: random()}}
kernels: u += 0.1*(u[x+1] - u[y-1])
time: {steps: 28}
history: {every: 2, values: {t: t}}
"""

# On a GPU, lanes and threads are the tile; on the CPU, cells and rows are.
SCHEDULES = [
    (1, None),
    (1, "steps=4,cells=4,rows=3,chunk=3,rings=3,keep=1,eager=1,paced=2,turned=1,spans=1"),
    (2, "steps=2,cells=2,rows=2,lanes=16,rings=2,keep=2,shell=2,eager=2,turned=2"),
    (3, "steps=3,cells=1,rows=1,prefetch=2,chunk=5,rings=3,keep=3,turned=1,sorted=2"),
    (5, "steps=5,cells=8,rows=1,rings=1,spans=1"),
]


CLEAR_TILES = [f"steps=2,cells=2,rows=2,lanes=8,threads=64,shell={shell}" for shell in (1, 2)]


class SameBits(harness.Case):
    def check(self, text, fuses=True):
        deck = self.deck(text)
        expected = self.solve(deck, plain=True).everything
        for workers in harness.sample((2, 3, 5), brief=3 if EMULATED else 1, scant=3):
            with self.subTest(plain=True, workers=workers):
                self.assert_same_bits(self.solve(deck, plain=True, workers=workers).everything, expected)
        other = SCHEDULES[(0, 1, 2, 4)[len(text) % 4]]
        few = harness.SCANT or (harness.BRIEF and EMULATED)
        fused = []
        for workers, schedule in harness.sample([SCHEDULES[3], other] if few else SCHEDULES, scant=2):
            with self.subTest(workers=workers, schedule=schedule):
                result = self.solve(deck, workers=workers, schedule=schedule)
                fused.append(result.report["steps_per_pass"])
                self.assert_same_bits(result.everything, expected)
        self.assertEqual(max(fused) > 1, fuses, "whether any schedule fused steps")
        with self.subTest("restarted"):
            result = self.solve(deck, "time.steps=3", workers=3, schedule=SCHEDULES[3][1])
            self.resume(result.folder, "time.steps=7", plain=True)
            workers, schedule = other if harness.BRIEF else (5, "steps=2")  # whose code has been compiled
            self.resume(result.folder, "time.steps=11", workers=workers, schedule=schedule)
            self.assert_same_bits(result.everything, expected)

    def test_heat_with_every_rule_and_corner_reads(self):
        self.check(HEAT_3D)

    def test_temporaries_beyond_walls(self):
        self.check(CAHN_HILLIARD)

    def test_staggered_fields_with_held_points(self):
        self.check(MAXWELL)

    def test_halo_deeper_than_a_neighbour(self):
        self.check(WIDE_WAVE)

    def test_halo_deeper_than_the_period(self):
        self.check(RING_2D)

    def test_one_dimension(self):
        self.check(LINE)

    def test_sources_probes_and_layers(self):
        self.check(SHOT)

    def test_equations_reductions_and_repeats(self):
        self.check(COUPLED, fuses=False)

    def test_nested_differences_between_walls(self):
        self.check(NESTED)

    def test_a_second_axis(self):
        """With corners, layers, probes and periods. More workers than planes take it unasked."""
        ways = [(4, "steps=2,across=2"), (3, "steps=2,across=3,cells=2,rows=1,lanes=8,threads=32,turned=1")]
        texts = [WIDE_WAVE, SHOT, RING_2D] + [HEAT_3D, MAXWELL, COUPLED] * (not EMULATED)
        for turn, text in harness.sample(enumerate(texts), scant=2):
            deck = self.deck(text)
            expected = self.solve(deck, "time.steps=4", plain=True).everything
            for workers, schedule in harness.sample(ways, brief=2, turn=turn) + [(8, None)] * (
                text == RING_2D
            ):
                with self.subTest(text[:70], schedule=schedule):
                    found = self.solve(deck, "time.steps=2", workers=workers, schedule=schedule)
                    self.resume(found.folder, "time.steps=4", workers=workers, schedule=schedule)
                    self.assert_same_bits(found.everything, expected)

    def test_thin_slabs_are_cut_again(self):
        for cells, workers, first in (
            ("[64, 256, 256]", 8, "0 to 31 along z"),
            ("[64, 256, 256]", 16, "0 to 63 along y, 0 to 63 along z"),
            ("[64, 512, 12]", 4, "0 to 127 along y, 0 to 11 along z"),
            ("[64, 40, 12]", 4, "0 to 2 along z"),
        ):
            words = ["--set", f"grid.cells={cells}", "--devices", harness.devices(workers)]
            self.assertIn(
                f"worker 0: cells {first},", self.command("check", self.deck(HEAT_3D), *words).stdout
            )

    def test_functions_of_numbers_that_only_some_schedules_know(self):
        """Away from a layer, or after a statement in the same pass, a compiler sees a constant."""
        deck = self.deck(KNOWN)
        expected = self.solve(deck, plain=True).fields
        for tiles in CLEAR_TILES:
            self.assert_same_bits(self.solve(deck, schedule=tiles).fields, expected)
        code = self.command("check", deck, "--emit", "cuda").stdout
        self.assertRegex(code, r"expf\([^;]* \+ launch.nothing\)")
        self.assertNotRegex(code, r"sinf\([^;)]*launch.nothing")

    def test_a_deep_reduction_before_a_shallow_one(self):
        deck = self.deck(TWO_MEANS)
        expected = self.solve(deck, plain=True).fields
        self.assert_same_bits(self.solve(deck, schedule="sorted=2").fields, expected)

    def test_layers_in_tiles_clear_of_them(self):
        deck = self.deck(SHOT)
        settings = ["grid.cells=[75, 13, 29]", "time.steps=4"]
        expected = self.solve(deck, *settings, plain=True).everything
        for tiles in harness.sample(CLEAR_TILES, brief=2 if EMULATED else 1):
            with self.subTest(tiles):
                found = self.solve(deck, *settings, schedule=f"{tiles},chunk=9")
                self.assert_same_bits(found.everything, expected)

    def test_tiles_that_span_an_axis(self):
        """Their neighbours wrap round, through a number of threads that is no power of two."""
        ways = ["rows=3,rings=1,turned=2", "rows=2,rings=3,eager=2,turned=1"]
        grids = [(WIDE_WAVE, [12, 6, 11]), (SHOT, [43, 18, 17]), (RING_2D, [20, 6])]
        for turn, (text, cells) in harness.sample(enumerate(grids), scant=2):
            deck, settings = self.deck(text), [f"grid.cells={cells}", "time.steps=4"]
            settings += ["grid.periodic=[x, y]", "boundary={z: extend}"] * (text == WIDE_WAVE)
            expected = self.solve(deck, *settings, plain=True).everything
            for tiles in harness.sample(ways, brief=2, turn=turn):
                with self.subTest(cells=cells, tiles=tiles):
                    found = self.solve(deck, *settings, schedule=f"steps=2,cells=2,{tiles}")
                    self.assert_same_bits(found.everything, expected)

    def test_tiles_clear_of_the_walls(self):
        """A grid large enough for each variant of a pass, with a tile of one column at the last wall."""
        deck = self.deck(HEAT_3D)
        cells = "grid.cells=[73, 43, 13]"
        expected = self.solve(deck, cells, "time.dt=1e-5", "time.steps=4", plain=True).fields
        for tiles in harness.sample(CLEAR_TILES, brief=2 if EMULATED else 1, turn=1):
            with self.subTest(tiles):
                found = self.solve(deck, cells, "time.dt=1e-5", "time.steps=4", schedule=tiles).fields
                self.assert_same_bits(found, expected)

    @unittest.skipIf(harness.BACKEND == "cpu", "only a GPU times its tiles")
    def test_a_long_run_times_rival_tiles_once(self):
        deck, cache = self.deck(DRIFT), self.home / "cache"
        env = {"HALOSTEP_CACHE": str(cache), "OMP_NUM_THREADS": "1"}  # so that no core is idle
        expected = self.solve(deck, plain=True).fields

        def entries():
            return {path: path.stat().st_ino for path in cache.iterdir()}

        def entries_after_a_long_run():
            folder = self.home / f"long{next(self.numbers)}"
            words = ["--set", "checkpoint={every: 28, keep: 1e6}", "--devices", "0"]
            process = self.start_long_run(deck, folder, *words, env=env)
            process.terminate()
            self.assertEqual(process.wait(), 75)
            self.assert_same_bits(harness.read_fields(folder / "checkpoint_000000028.h5"), expected)
            return entries()

        self.solve(deck, env=env)
        short = entries()
        self.solve(deck, "time.steps=1e12", "time.until=step >= 28", "time.check_every=2", env=env)
        self.assertLess(len(entries()), len(short) + 6, "a ceiling on the steps does not make a run long")
        timed = entries_after_a_long_run()
        self.assertGreater(len(timed), len(short) + 6, "the rivals, and which of them won")
        self.assertEqual(entries_after_a_long_run(), timed)

    @unittest.skipIf(harness.BACKEND != "cpu", "only a CPU has such stores")
    def test_stores_that_bypass_the_caches(self):
        """One worker's share is too large for any cache, and its rows start within lines."""
        deck, settings = self.deck(RING_2D), ["grid.cells=[1031, 751]", "time.steps=5"]
        expected = self.solve(deck, *settings, plain=True, workers=16).fields
        for schedule in (None, "steps=2,cells=100"):
            self.assert_same_bits(self.solve(deck, *settings, schedule=schedule).fields, expected)

    def test_the_cpu_agrees_to_rounding_and_can_restart(self):
        deck = self.deck(CAHN_HILLIARD)
        expected = self.solve(deck, plain=True).fields["c"]
        half = self.solve(deck, "time.steps=5", plain=True).folder
        self.command("restart", half, "--devices", "cpu:3", "--set", "time.steps=8")
        found = self.restart(half, "time.steps=11", plain=True).fields["c"]
        self.assertLess(abs(found - expected).max(), 1e-14)


if __name__ == "__main__":
    harness.main()
