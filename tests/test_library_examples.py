"""The two examples of inputs/library give what the command does. HALOSTEP_FRAMES is the one in C."""

import os
import re
import sys
import unittest
from pathlib import Path

import harness
import numpy as np

EXAMPLES = harness.INPUTS / "library"


class Examples(harness.Case):
    def assert_as_the_command(self, program, *words):
        deck = re.search('DECK = """(.*?)"""', (EXAMPLES / "frames.py").read_text(), re.S)[1]
        y, x = np.indices((128, 128))
        np.save(self.home / "last.npy", (np.hypot(x - 80, y - 64) < 25) + 0.1 * np.sin(x * x + 3 * y * y))
        result = self.solve(
            deck, "fields.u.initial={file: last.npy}", "history.values.r=mean(abs(laplace(u)))"
        )
        self.program = program
        self.assertEqual(
            self.command(*words).stdout.splitlines()[4:],
            [f"frame 4: roughness {result.history['r'][-1]:.4f}, centre {result.fields['u'][64, 80]:.3f}"],
        )

    def test_c(self):
        self.assert_as_the_command(os.environ["HALOSTEP_FRAMES"], harness.devices(1))

    @unittest.skipIf(harness.SANITIZED, "Python cannot load the sanitizer late")
    def test_python(self):
        library = Path(harness.PROGRAM).with_name("libhalostep.so")
        self.assert_as_the_command(sys.executable, EXAMPLES / "frames.py", library)


if __name__ == "__main__":
    harness.main()
