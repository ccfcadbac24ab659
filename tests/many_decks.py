"""Opens many decks in one process, as `run` does before its first step, by the program of open_decks.c."""

import os
import subprocess

import harness

PROGRAM = os.environ.get("HALOSTEP_OPEN_DECKS", harness.ROOT / "build" / "tests" / "open_decks")


def open_decks(paths, **options):
    """The status and the message of each."""
    output = subprocess.run([PROGRAM, *paths], stdout=subprocess.PIPE, check=True, **options).stdout
    answers = output.decode(errors="replace").split("\0")[:-1]
    return [(int(answer[0]), answer[2:]) for _, answer in zip(paths, answers, strict=True)]


class Parts(harness.Case):
    """A test of decks that need only be opened, and that are given without a grid and a time."""

    def answers(self, texts):
        rest = "grid: {cells: [24, 24]}\ntime: {steps: 0}\n"
        return open_decks([self.deck(text + "\n" + rest) for text in texts])

    def assert_refused(self, mistakes):
        for (text, words), (status, message) in zip(
            mistakes, self.answers(t for t, _ in mistakes), strict=True
        ):
            with self.subTest(text):
                self.assertEqual(status, 2)
                self.assertRegex(message, words)
