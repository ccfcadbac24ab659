"""What the library's calls cost, through ctypes. It is beside the program, or at HALOSTEP_LIBRARY."""

import ctypes
import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from markdown import figure, print_table
from runs import Runner

GRIDS = {"small": "[256, 256]", "frame": "[1920, 1080]", "odd": "[1001, 773, 115]", "large": "[16384, 8192]"}
STEPS = 8
WARM_SECONDS = 2.5  # in which the passes come to suit that number
DECK = """
precision: float32
parameters: {{rate: 0.1}}
grid: {{cells: {}}}
boundary: extend
fields: {{u: {{initial: random()}}}}
kernels: u += rate*laplace(u)
time: {{steps: 1}}
"""


class Options(ctypes.Structure):
    """The start of hs_options, and room for the rest."""

    _fields_ = (
        ("settings", ctypes.POINTER(ctypes.c_char_p)),
        ("setting_count", ctypes.c_int),
        ("devices", ctypes.c_char_p),
        ("rest", ctypes.c_char * 256),
    )


class Simulation:
    def __init__(self, deck: str, runner: Runner) -> None:
        settings = (ctypes.c_char_p * len(runner.settings))(*map(str.encode, runner.settings))
        options = ctypes.byref(Options(settings, len(settings), runner.devices.encode()))
        beside = Path(os.environ["HALOSTEP"]).with_name("libhalostep.so")
        self.library = ctypes.CDLL(os.environ.get("HALOSTEP_LIBRARY", str(beside)))
        self.handle, self.error = ctypes.c_void_p(), ctypes.create_string_buffer(4096)
        self.check(self.library.hs_open_text(deck.encode(), options, ctypes.byref(self.handle), self.error))

    def check(self, status: int) -> None:
        if status:
            raise RuntimeError(self.error.raw[4:].split(b"\0")[0].decode())

    def call(self, name: str, *arguments: object) -> None:
        self.check(getattr(self.library, name)(self.handle, *arguments, self.error))


def seconds_of(action: Callable[[], object], count: int) -> float:
    """The median, after a first that may compile."""
    action()
    times = []
    for _ in range(count):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def pinned_seconds(size: int) -> list[float]:
    """Of PyTorch's copies to the GPU, and from it."""
    import torch

    host = torch.empty(size, dtype=torch.uint8, pin_memory=True)
    device = host.cuda()
    return [seconds_of(partial(to.copy_, source), 20) for to, source in ((device, host), (host, device))]


def time_calls(cells: str, runner: Runner) -> list[str]:
    simulation, size = Simulation(DECK.format(cells), runner), 4
    for count in cells.strip("[]").split(","):
        size *= int(count)
    calls = 400 if size < 1 << 25 else 40
    advance, stepping = partial(simulation.call, "hs_advance", ctypes.c_int64(STEPS)), 0.0
    while stepping < WARM_SECONDS:
        stepping += 100 * seconds_of(advance, 99)
    many = seconds_of(partial(simulation.call, "hs_advance", ctypes.c_int64(calls * STEPS)), 5) / calls
    one = seconds_of(advance, calls)
    pinned, plain = ctypes.c_void_p(), ctypes.create_string_buffer(size)
    simulation.call("hs_allocate", ctypes.c_size_t(size), ctypes.byref(pinned))
    moves = [
        seconds_of(partial(simulation.call, name, b"u", memory, ctypes.c_size_t(size)), 20)
        for memory in (pinned, plain)
        for name in ("hs_write_field", "hs_read_field")
    ]
    asking = seconds_of(
        partial(simulation.call, "hs_evaluate", b"mean(u)", ctypes.byref(ctypes.c_double())), 20
    )
    rates = iter(range(100))
    setting = seconds_of(
        lambda: simulation.call("hs_set_parameter", b"rate", ctypes.c_double(0.11 + 1e-4 * next(rates))), 20
    )
    simulation.library.hs_close(simulation.handle)
    speeds = [1e-9 * size / seconds for seconds in (*moves[:2], *pinned_seconds(size), *moves[2:])]
    pairs = [f"{figure(a)}, {figure(b)}" for a, b in zip(speeds[::2], speeds[1::2], strict=True)]
    return [
        figure(1e6 * many),
        f"{1e6 * (one - many):.0f}",
        figure(1e6 * asking),
        figure(1e6 * setting),
        *pairs,
    ]


def print_library(runner: Runner, names: list[str]) -> None:
    rows = [
        [
            "cells",
            f"{STEPS} steps",
            "`hs_advance` adds",
            "`hs_evaluate`",
            "`hs_set`",
            "`hs_allocate`",
            "pinned copy",
            "`malloc`",
        ]
    ]
    rows += [
        [GRIDS[name].strip("[]").replace(", ", " x "), *time_calls(GRIDS[name], runner)] for name in names
    ]
    print("\nMicroseconds a call; and GB/s of writing and of reading a field, by the kind of memory.\n")
    print_table(rows)
