"""Random decks mean what the interpreter says, and give the same bits however they are run.

HALOSTEP_TEST_SEEDS=FIRST:END chooses the decks.
"""

import os
import random

import harness
import numpy as np
import random_decks
from interpreter import error

USUAL = "0:30" if not harness.BRIEF else "0:7" if harness.BACKEND == "cpu" else "10:14"
SEEDS = range(*map(int, os.environ.get("HALOSTEP_TEST_SEEDS", USUAL).split(":")))

# The generator bounds the error of one order of operations; halostep may choose another.
TOLERANCE = {"float32": 10 * random_decks.FLOAT32_ERROR, "float64": 1e-12}


def draw_split(rng):
    """A number of workers and a schedule."""
    choices = {"steps": range(1, 6), "cells": (1, 2, 4, 8), "rows": range(1, 5), "chunk": (1, 2, 3, 5, 16)}
    choices |= {"rings": (1, 2, 3), "keep": (1, 2, 3), "eager": (1, 2), "paced": (1, 2), "shell": (1, 2)}
    choices |= {
        "turned": (1, 2),
        "sorted": (1, 2),
        "spans": (1, 1, 2),
        "across": (1, 2, 3),
        "rounds": (1, 2, 5),
    }
    parts = [f"{key}={rng.choice(values)}" for key, values in choices.items() if rng.random() < 0.7]
    return rng.choice((1, 2, 2, 3, 4, 5)), ",".join(parts) if parts and rng.random() < 0.9 else None


def results(result, deck):
    """All that a run gave, named as the interpreter names it."""
    groups = {name: result.probe(name) for name in deck.probes} | (
        {"history": result.history} if deck.history else {}
    )
    return result.fields | {
        f"{group}/{name}": values for group in groups for name, values in groups[group].items()
    }


class RandomDecks(harness.Case):
    def assert_close(self, found, expected, deck):
        self.assertEqual(sorted(found), sorted(expected))
        for name in deck.fields | deck.scalars:
            self.assertEqual(found[name].dtype, deck.precision if name in deck.fields else "float64", name)
        for name, values in expected.items():
            self.assertEqual(found[name].shape, values.shape, name)
            worst = np.unravel_index(np.argmax(np.abs(found[name] - values)), values.shape)
            message = f"{name}{list(map(int, worst))} is {found[name][worst]}, not {values[worst]}"
            self.assertLess(error(found[name], values), TOLERANCE[deck.precision], message)

    def sweep_to(self, text, deck):
        """The deck as the second case of a sweep, after one whose parameters are a little larger."""
        values = {name: value for name, value in deck.parameters.items() if isinstance(value, float)}
        rows = [[*values, "title"], [*(1.01 * v for v in values.values()), "a"], [*values.values(), "b"]]
        folder = self.home / f"sweep{next(self.numbers)}"
        words = ["sweep", self.deck(text), "-o", folder, "--devices", harness.devices(1), "--cases", "-"]
        self.command(*words, input="\n".join(",".join(map(str, row)) for row in rows), status=None)
        return harness.Result(folder / "case_0001")

    def test_seeds(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                text, deck, steps, expected = random_decks.draw(seed)
                rng = random.Random(f"split {seed}")
                workers, schedule = draw_split(rng)
                stop = rng.randrange(1, steps)
                others = rng.choice([count for count in (1, 2, 3) if count != workers])
                how = "--plain"
                try:
                    plain = results(self.solve(text, plain=True), deck)
                    self.assert_close(plain, expected, deck)

                    how = f"{workers} workers, schedule {schedule}"
                    fused = self.solve(text, workers=workers, schedule=schedule)
                    self.assert_same_bits(results(fused, deck), plain)

                    how += f", restarted after step {stop} on {others}"
                    folder = self.solve(text, f"time.steps={stop}", workers=workers, schedule=schedule).folder
                    # Where the deck counts no steps, its other stops must still end the run.
                    self.resume(folder, f"time.steps={deck.steps or 99}", workers=others, schedule=schedule)
                    self.assert_same_bits(results(harness.Result(folder), deck), plain)

                    if seed % 4 == 0:
                        how = "in a sweep"
                        self.assert_same_bits(results(self.sweep_to(text, deck), deck), plain)
                except AssertionError as failure:
                    raise AssertionError(f"seed {seed}, {how}: {failure}\n{text}") from None


if __name__ == "__main__":
    harness.main()
