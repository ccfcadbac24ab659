"""Feeds frames of a noisy, moving disc to a filter, and takes the clean ones out.

python3 frames.py [path/to/libhalostep.so]
"""

import ctypes
import sys

import numpy as np

DECK = """
precision: float32
grid: {cells: [128, 128]}
boundary: extend
fields: {u: {}}
define: {flux(jump): jump/(1 + (jump/0.3)^2)}
kernels: u += dt*(sdiff(flux(sdiff(u, x)), x) + sdiff(flux(sdiff(u, y)), y))
time: {dt: 0.2, steps: 20}
"""


class Error(ctypes.Structure):
    _fields_ = (("status", ctypes.c_int), ("message", ctypes.c_char * 2048))


library = ctypes.CDLL(sys.argv[1] if len(sys.argv) > 1 else "libhalostep.so")


def call(function: str, *arguments: object) -> None:
    error = Error()
    if getattr(library, function)(*arguments, ctypes.byref(error)):
        raise RuntimeError(error.message.decode(errors="replace"))


simulation, roughness = ctypes.c_void_p(), ctypes.c_double()
try:
    call("hs_open_text", DECK.encode(), None, ctypes.byref(simulation))
    y, x = np.indices((128, 128))
    size, memory = ctypes.c_size_t(4 * x.size), ctypes.POINTER(ctypes.c_float)()
    call("hs_allocate", simulation, size, ctypes.byref(memory))
    frame = np.ctypeslib.as_array(memory, x.shape)  # lasts until hs_close
    for number in range(5):
        frame[...] = (np.hypot(x - 40 - 10 * number, y - 64) < 25) + 0.1 * np.sin(x * x + 3 * y * y)
        call("hs_write_field", simulation, b"u", memory, size)
        call("hs_advance", simulation, ctypes.c_int64(20))
        call("hs_evaluate", simulation, b"mean(abs(laplace(u)))", ctypes.byref(roughness))
        call("hs_read_field", simulation, b"u", memory, size)
        print(f"frame {number}: roughness {roughness.value:.4f}, centre {frame[64, 40 + 10 * number]:.3f}")
finally:
    library.hs_close(simulation)
