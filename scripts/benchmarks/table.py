"""Times halostep on one GPU, and prints one table. Progress goes to the standard error."""

import argparse
import fnmatch
import os
import subprocess
import sys
from collections.abc import Callable
from typing import NamedTuple

from comparison import RIVALS, print_comparison, print_variations
from library import GRIDS, print_library
from output import OUTPUTS, print_outputs
from problems import PROBLEMS
from runs import STEADY_SECONDS, Runner
from startup import STARTUPS, print_startup
from sweeps import SWEEPS, print_sweeps
from variations import VARIATIONS


class Table(NamedTuple):
    rows: list[str]
    show: Callable[[Runner, list[str], list[str]], None]  # given the chosen rows and peers


def without_peers(rows: list[str], show: Callable[[Runner, list[str]], None]) -> Table:
    return Table(rows, lambda runner, names, _: show(runner, names))


TABLES = {
    **{name: Table(rows, print_comparison) for name, rows in PROBLEMS.items()},
    "variations": without_peers([*VARIATIONS], print_variations),
    "startup": without_peers(STARTUPS, print_startup),
    "sweeps": without_peers([*SWEEPS], print_sweeps),
    "output": without_peers(OUTPUTS, print_outputs),
    "library": without_peers([*GRIDS], print_library),
}


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog=" ".join(f"The rows of {name} are {', '.join(t.rows)}." for name, t in TABLES.items()),
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help="a name, or a pattern such as 'walls*'")
    parser.add_argument("--table", choices=TABLES, default="stencils", help="(default: %(default)s)")
    parser.add_argument("--peers", default=",".join(RIVALS), help="or none (default: %(default)s)")
    parser.add_argument(
        "--repeats",
        type=int,
        default=3,
        help=f"of each halostep run; repeating stops once a run takes over {STEADY_SECONDS} s (default: 3)",
    )
    parser.add_argument("--devices", default="0", help="for halostep (default: 0)")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for halostep")
    arguments = parser.parse_args()

    known = TABLES[arguments.table].rows
    found = {pattern: fnmatch.filter(known, pattern) for pattern in arguments.rows or ["*"]}
    for pattern in (pattern for pattern, names in found.items() if not names):
        parser.error(f"no row of {arguments.table} is '{pattern}'; it has {', '.join(known)}")
    arguments.rows = list(dict.fromkeys(name for names in found.values() for name in names))
    arguments.peers = [] if arguments.peers == "none" else arguments.peers.split(",")
    for peer in sorted({*arguments.peers} - {*RIVALS}):
        parser.error(f"unknown peer '{peer}'; there are {', '.join(RIVALS)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be 1 or more")
    return arguments


def main() -> None:
    arguments = read_arguments()
    runner = Runner(arguments.devices, arguments.set, arguments.repeats)
    subprocess.run([os.environ["HALOSTEP"], "devices"], check=True)
    TABLES[arguments.table].show(runner, arguments.rows, arguments.peers)
    sys.exit(runner.failed)


if __name__ == "__main__":
    main()
