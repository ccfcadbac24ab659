"""How long a run takes to reach its first step, with and without its compiled code in the cache."""

import statistics
import tempfile
from pathlib import Path

from markdown import figure, print_table
from problems import PROBLEMS, run_of
from runs import Run, Runner

STARTUPS = ["heat3d", *PROBLEMS["models"]]


def startup_seconds(runner: Runner, run: Run) -> list[float]:
    """Cold and then cached: the set-up, and all of the process but its steps. NVRTC has a cache too."""
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        reports = [runner.once(run, HALOSTEP_CACHE=ours, CUDA_CACHE_PATH=theirs) for _ in range(2)]
    pairs = [(r["setup_seconds"], r["wall_seconds"] - r["step_seconds"]) if r else (0, 0) for r in reports]
    return [value for pair in pairs for value in pair]


def print_startup(runner: Runner, names: list[str]) -> None:
    rows = [["problem", "cold", "with exit", "cached", "with exit"]]
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            run = run_of(name, Path(folder))
            tries = [startup_seconds(runner, run) for _ in range(runner.repeats)]
        rows.append([name, *(figure(statistics.median(column)) for column in zip(*tries, strict=True))])
    print("\nSeconds from reading the deck to the first step, and with the process's start and exit too.\n")
    print_table(rows)
