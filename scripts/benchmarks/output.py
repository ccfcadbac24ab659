"""What checkpoints, snapshots and images cost. TMPDIR names the disk."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from markdown import figure, print_table
from runs import Run, Runner

MEBIBYTE = 1 << 20
STATE = Run("heat3d", ("n=1024", "time.steps=8001", "checkpoint={every: 4000}"))
BARE = Run("heat3d", ("time.steps=5000",))
FRAMES = {
    "images": BARE.having("images={every: 500}"),
    "slices": BARE.having("snapshots={every: 500, slice: {z: 300}}"),
    "strides": BARE.having("snapshots={every: 500, stride: 4}"),
}
OUTPUTS = ["checkpoint", *FRAMES]


def time_dd(*words: str) -> float:
    began = time.perf_counter()
    subprocess.run(["dd", "bs=4M", "status=none", *words], check=True)
    return time.perf_counter() - began


def forget(path: Path) -> None:
    """Drops a file from the system's cache."""
    with open(path, "rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def time_checkpoint(runner: Runner) -> list[float]:
    """The state's GiB; and the seconds of the stall, the write, dd's write, the load and dd's read."""
    with tempfile.TemporaryDirectory() as folder:
        runner.start(STATE, folder, {}).check_returncode()
        run = json.loads(Path(folder, "report.json").read_text())
        saved, zeros = Path(folder, "latest.h5"), Path(folder, "zeros")
        size = saved.stat().st_size
        writing = time_dd("if=/dev/zero", f"of={zeros}", f"count={size // (4 * MEBIBYTE)}", "conv=fsync")
        zeros.unlink()
        forget(saved)
        reading = time_dd(f"if={saved}", "of=/dev/null")
        forget(saved)
        again = [
            os.environ["HALOSTEP"],
            "restart",
            folder,
            "--devices",
            runner.devices,
            "-o",
            f"{folder}/more",
        ]
        subprocess.run([*again, "--set", "checkpoint=none"], check=True, capture_output=True)
        loading = json.loads(Path(folder, "more", "report.json").read_text())["load_seconds"]
    return [
        size / 2**30,
        run["longest_stall_seconds"],
        run["longest_write_seconds"],
        writing,
        loading,
        reading,
    ]


def print_outputs(runner: Runner, names: list[str]) -> None:
    if "checkpoint" in names:
        tries = [time_checkpoint(runner) for _ in range(runner.repeats)]
        print("\nSeconds. Writes end with a sync, and reads start with nothing in the cache.\n")
        medians = [figure(statistics.median(column)) for column in zip(*tries, strict=True)]
        print_table([["GiB", "stall", "write", "dd", "load", "dd"], medians])
    runs = {name: FRAMES[name] for name in names if name in FRAMES}
    reports = runner.time_all([BARE, *runs.values()] if runs else [])
    rates = {run: report["gcells_per_second"] for run, report in reports.items()}
    if BARE in rates:
        print(f"\nGcell updates a second, and their share of the {figure(rates[BARE])} with no output.\n")
        rows = [
            [name, figure(rates[run]), f"{rates[run] / rates[BARE]:.3f}"]
            for name, run in runs.items()
            if run in rates
        ]
        print_table([["every 500 steps", "rate", "share"], *rows])
