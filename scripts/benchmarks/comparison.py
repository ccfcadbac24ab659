"""The tables that compare rates: halostep's with its peers', and a variation's with its base's."""

import tempfile
from dataclasses import replace
from pathlib import Path

from markdown import figure, print_table
from peer_team import time_peers
from peers import PEERS
from problems import WITH_PEERS, run_of
from runs import Report, Run, Runner
from variations import VARIATIONS

RIVALS = ["plain", *PEERS]


def rate_of(reports: dict[Run, Report], run: Run) -> float | None:
    return reports[run]["gcells_per_second"] if run in reports else None


def ratio(over: float | None, under: float | None) -> str:
    return f"{over / under:.2f}" if over and under else "-"


def plan_columns(name: str, report: Report | None) -> list[str]:
    if report is None:
        return ["-"] * 4
    each_cell = sum(worker["memory_bytes"] for worker in report["workers"]) / report["cells"]
    least = WITH_PEERS[name].bytes_per_cell if name in WITH_PEERS else None
    # The checks for values that are not finite are in this, with all else that comes between passes.
    between = 1 - report["workers"][0]["compute_seconds"] / report["step_seconds"]
    return [str(report["steps_per_pass"]), f"{each_cell:.1f}", ratio(each_cell, least), f"{between:.1%}"]


def print_comparison(runner: Runner, names: list[str], rivals: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        runs = {name: run_of(name, Path(folder)) for name in names}
        plain = {name: replace(run, plain=True) for name, run in runs.items() if "plain" in rivals}
        reports = runner.time_all([*runs.values(), *plain.values()])
    timed = time_peers([peer for peer in rivals if peer in PEERS], [n for n in runs if n in WITH_PEERS])
    peers = {peer: timed[peer] for peer in rivals if timed.get(peer)}
    columns = {"--plain": {name: rate_of(reports, run) for name, run in plain.items()}} if plain else {}
    columns |= {PEERS[peer].title: {**rates} for peer, rates in peers.items()}

    rows = [["problem", "halostep", *columns, "over best peer", "steps a pass", "bytes a cell", "memory"]]
    rows[0].append("not in passes")
    for name, run in runs.items():
        rate = rate_of(reports, run)
        best = max((rates.get(name, 0) for peer, rates in peers.items() if peer != "limit"), default=0)
        figures = [figure(rate), *(figure(rates.get(name)) for rates in columns.values())]
        rows.append([name, *figures, ratio(rate, best), *plan_columns(name, reports.get(run))])
    print(
        "\nGcell updates a second. Memory is over two copies of each evolving field and one of each other.\n"
    )
    print_table(rows)


def print_variations(runner: Runner, names: list[str]) -> None:
    chosen = {name: VARIATIONS[name] for name in names}
    reports = runner.time_all(run for v in chosen.values() for run in (v.base, v.run))
    rows = [["variation", "rate", "base", "ratio", "target", "steps a pass"]]
    for name, v in chosen.items():
        rate, base = rate_of(reports, v.run), rate_of(reports, v.base)
        fused = ", ".join(str(reports[run]["steps_per_pass"]) for run in (v.run, v.base) if run in reports)
        rows.append([name, figure(rate), figure(base), ratio(rate, base), f"{v.target:.2f}", fused])
    print("\nGcell updates a second. The base is the same problem without the change.\n")
    print_table(rows)
