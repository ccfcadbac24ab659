"""What `halostep sweep` adds to a case, and how fast its general code steps."""

import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from markdown import figure, print_table
from runs import Run, Runner

EXAMPLES = "../../inputs"
SMALL_CASES = 21
SHOTS = range(2400, 2400 + 13 * SMALL_CASES, 13)

# A run, and a key with the values that it takes.
SWEEPS = {
    "heat2d_small": (Run("heat2d", ("n=512", "time.steps=1600")), "seed", range(SMALL_CASES)),
    "seismic_shot": (Run(f"{EXAMPLES}/seismic_shot", ("checkpoint=none", "images=null")), "source_x", SHOTS),
    "survey": (Run(f"{EXAMPLES}/survey/survey"), "source_x", SHOTS),
    "hammer_blow": (
        Run(f"{EXAMPLES}/hammer_blow", ("n=60", "checkpoint=none", "images=null")),
        "seed",
        range(SMALL_CASES),
    ),
    "blast3d": (Run(f"{EXAMPLES}/blast3d", ("n=32", "checkpoint=none")), "seed", range(SMALL_CASES)),
    **{name: (Run(name), "seed", range(3)) for name in ("heat3d", "acoustic3d", "maxwell_cpml")},
}


def time_sweep(runner: Runner, run: Run, key: str, values: range) -> tuple[float, float, float] | None:
    """After the first case, the medians of the seconds from one's end to the next's, of those of the steps,
    and of the rate."""
    with tempfile.TemporaryDirectory() as folder:
        command = [os.environ["HALOSTEP"], "sweep", "--devices", runner.devices, "-o", folder]
        command += [*run.having(*runner.settings).words, "--vary", f"{key}={','.join(map(str, values))}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            ends = [time.perf_counter() for line in process.stdout or () if line.startswith("case ")]
        if process.returncode:
            print(f"the sweep of {run.deck} failed", file=sys.stderr)
            runner.failed = True
            return None
        reports = [json.loads(path.read_text()) for path in sorted(Path(folder).glob("*/report.json"))[1:]]
    return (
        statistics.median(after - before for before, after in itertools.pairwise(ends)),
        statistics.median(report["step_seconds"] for report in reports),
        statistics.median(report["gcells_per_second"] for report in reports),
    )


def print_sweeps(runner: Runner, names: list[str]) -> None:
    alone = runner.time_all(SWEEPS[name][0] for name in names)
    rows = [["problem", "a case", "its steps", "all else", "share"]]
    for name in names:
        if (run := SWEEPS[name][0]) in alone and (timed := time_sweep(runner, *SWEEPS[name])):
            case, steps, rate = timed
            figures = [1e3 * case, 1e3 * steps, 1e3 * (case - steps), rate / alone[run]["gcells_per_second"]]
            rows.append([name, *map(figure, figures)])
    print("\nMilliseconds, of which all else includes the output; and the share of the rate alone.\n")
    print_table(rows)
