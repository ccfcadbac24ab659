"""The benchmark problems as array code, for the peers. The decks beside this file say the same.

Each step is written against `Ops`, so that one text serves JAX, PyTorch, NumPy and a printer of CUDA.
Arrays are indexed [z, y, x] or [y, x], and every axis is periodic.
"""

from __future__ import annotations  # torch.compile cannot trace those of an inner function

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

Array = Any
Arrays = Sequence[Array]


def repeat(count: int, body: Callable[[Arrays], Arrays], state: Arrays) -> Arrays:
    for _ in range(count):
        state = body(state)
    return state


@dataclass(frozen=True)
class Ops:
    shift: Callable[[Array, str, int], Array]  # the neighbour that many cells along an axis
    kernel: Callable[[Arrays], Arrays]  # marks the arrays that one kernel of a conventional code writes
    sqrt: Callable[[Array], Array]
    abs: Callable[[Array], Array]
    max: Callable[[Array, Array], Array]
    library: Any = None  # like NumPy, for the steps that are never printed as CUDA
    indices: Any = None  # counts along an array's first dimension, on that array's device
    optional: Callable[[Arrays], Arrays] = tuple  # marks arrays that may be worth a kernel, or recomputing
    part: Callable[[Any], Any] = lambda function: function  # has a function compiled once for all its calls
    repeat: Callable[[int, Callable[[Arrays], Arrays], Arrays], Arrays] = repeat


Step = Callable[[Ops, Arrays, Arrays], Arrays]


def ring(o: Ops, u: Array, axes: str, distance: int = 1) -> Array:
    first, *rest = (o.shift(u, axis, side * distance) for axis in axes for side in (-1, 1))
    return sum(rest, first)


def ahead(o: Ops, a: Array, axis: str) -> Array:
    return o.shift(a, axis, 1) - a


def behind(o: Ops, a: Array, axis: str) -> Array:
    return a - o.shift(a, axis, -1)


def second_difference(o: Ops, u: Array, axes: str) -> Array:
    """Of order 8, summed over the axes."""
    total = (-len(axes) * 205 / 72) * u
    for distance, weight in enumerate((8 / 5, -1 / 5, 8 / 315, -1 / 560), 1):
        total = total + weight * ring(o, u, axes, distance)
    return total


def heat(axes: str) -> Step:
    return lambda o, state, _: o.kernel([0.1 * ring(o, state[0], axes) + (1 - 0.2 * len(axes)) * state[0]])


def gray_scott(o: Ops, state: Arrays, _: Arrays) -> Arrays:
    u, v = state
    uvv = u * v * v
    return o.kernel(
        [
            u + 0.16 * (ring(o, u, "xy") - 4 * u) - uvv + 0.035 * (1 - u),
            v + 0.08 * (ring(o, v, "xy") - 4 * v) + uvv - 0.1 * v,
        ]
    )


def cahn_hilliard(o: Ops, state: Arrays, _: Arrays) -> Arrays:
    (c,) = state
    (mu,) = o.kernel([c * c * c - c - 0.5 * (ring(o, c, "xy") - 4 * c)])

    def flux(axis: str) -> Array:
        face = 0.5 * (c + o.shift(c, axis, -1))
        return (1 - 0.5 * face * face) * behind(o, mu, axis)

    jx, jy = o.kernel([flux("x"), flux("y")])
    return o.kernel([c + 0.01 * (ahead(o, jx, "x") + ahead(o, jy, "y"))])


def shallow_water(o: Ops, state: Arrays, _: Arrays) -> Arrays:
    h, hu, hv = state
    inverse = 1 / h
    u, v, wave = o.kernel([hu * inverse, hv * inverse, o.sqrt(9.81 * h)])

    def side(axis: str, offset: int) -> tuple[Arrays, Arrays, Array]:
        normal = 1 if axis == "x" else 2
        q = [o.shift(a, axis, offset) for a in state]
        speed = o.shift(u if axis == "x" else v, axis, offset)
        flux = [q[normal], q[1] * speed, q[2] * speed]
        flux[normal] = flux[normal] + 4.905 * q[0] * q[0]
        return q, flux, o.abs(speed) + o.shift(wave, axis, offset)

    def rusanov(axis: str) -> list[Array]:
        (ql, fl, left), (qr, fr, right) = side(axis, -1), side(axis, 0)
        fastest = o.max(left, right)
        return [0.5 * (fl[i] + fr[i] - fastest * (qr[i] - ql[i])) for i in range(3)]

    f = o.kernel(rusanov("x") + rusanov("y"))
    outflow = [o.shift(f[i], "x", 1) - f[i] + o.shift(f[3 + i], "y", 1) - f[3 + i] for i in range(3)]
    return o.kernel([state[i] - 0.02 * outflow[i] for i in range(3)])


def acoustic(o: Ops, state: Arrays, constant: Arrays) -> Arrays:
    p, previous = state
    return [*o.kernel([2 * p - previous + 0.1 * constant[0] * second_difference(o, p, "xyz")]), p]


def maxwell(o: Ops, state: Arrays, constant: Arrays) -> Arrays:
    def curl(difference: Callable[[Ops, Array, str], Array], f: Arrays, i: int) -> Array:
        j, k = (i + 1) % 3, (i + 2) % 3
        return difference(o, f[k], "xyz"[j]) - difference(o, f[j], "xyz"[k])

    e, h, scale = state[:3], state[3:], 0.4 * constant[0]
    h = o.kernel([h[i] - 0.4 * curl(ahead, e, i) for i in range(3)])
    return [*o.kernel([e[i] + scale * curl(behind, h, i) for i in range(3)]), *h]


def elastic(o: Ops, state: Arrays, constant: Arrays) -> Arrays:
    vx, vy, vz, sxx, syy, szz, sxy, sxz, syz = state
    buoyancy, lam, mu = constant

    def d(a: Array, axis: str, up: int) -> Array:
        near = o.shift(a, axis, up) - o.shift(a, axis, up - 1)
        far = o.shift(a, axis, up + 1) - o.shift(a, axis, up - 2)
        return (0.15 * 9 / 8) * near - (0.15 / 24) * far

    vx, vy, vz = o.kernel(
        [
            vx + buoyancy * (d(sxx, "x", 0) + d(sxy, "y", 1) + d(sxz, "z", 1)),
            vy + buoyancy * (d(sxy, "x", 1) + d(syy, "y", 0) + d(syz, "z", 1)),
            vz + buoyancy * (d(sxz, "x", 1) + d(syz, "y", 1) + d(szz, "z", 0)),
        ]
    )
    exx, eyy, ezz = d(vx, "x", 1), d(vy, "y", 1), d(vz, "z", 1)
    trace, twice_mu = lam * (exx + eyy + ezz), 2 * mu
    stress = o.kernel(
        [
            sxx + trace + twice_mu * exx,
            syy + trace + twice_mu * eyy,
            szz + trace + twice_mu * ezz,
            sxy + mu * (d(vx, "y", 0) + d(vy, "x", 0)),
            sxz + mu * (d(vx, "z", 0) + d(vz, "x", 0)),
            syz + mu * (d(vy, "z", 0) + d(vz, "y", 0)),
        ]
    )
    return [vx, vy, vz, *stress]


@dataclass(frozen=True)
class Workload:
    deck: str
    step: Step
    shape: tuple[int, ...]
    dtype: str
    evolving: str  # the deck's fields, in the step's order
    constant: str = ""
    copied: int = 0  # evolving fields that only take another's values, and so need not be written

    @property
    def counts(self) -> tuple[int, int]:
        return len(self.evolving.split()), len(self.constant.split())

    @property
    def word(self) -> int:
        return 4 if self.dtype == "float32" else 8

    @property
    def bytes_per_cell(self) -> int:
        """Of two copies of each evolving field and one of each other."""
        return (2 * self.counts[0] + self.counts[1]) * self.word

    @property
    def traffic_per_cell(self) -> int:
        """The least that one pass for each step must read and write."""
        return self.bytes_per_cell - self.copied * self.word


WORKLOADS = {
    "heat2d": Workload("heat2d", heat("xy"), (16384,) * 2, "float32", "u"),
    "heat2d_f64": Workload("heat2d", heat("xy"), (16384,) * 2, "float64", "u"),
    "heat2d_small": Workload("heat2d", heat("xy"), (512,) * 2, "float32", "u"),
    "gray_scott2d": Workload("gray_scott2d", gray_scott, (16384,) * 2, "float32", "u v"),
    "cahn_hilliard2d": Workload("cahn_hilliard2d", cahn_hilliard, (8192,) * 2, "float64", "c"),
    "shallow_water2d": Workload("shallow_water2d", shallow_water, (8192,) * 2, "float32", "h hu hv"),
    "heat3d": Workload("heat3d", heat("xyz"), (768,) * 3, "float32", "u"),
    "heat3d_f64": Workload("heat3d", heat("xyz"), (768,) * 3, "float64", "u"),
    "acoustic3d": Workload("acoustic3d", acoustic, (768,) * 3, "float32", "p previous", "c2", copied=1),
    "maxwell3d": Workload("maxwell3d", maxwell, (512,) * 3, "float32", "ex ey ez hx hy hz", "inverse_eps"),
    "elastic3d": Workload(
        "elastic3d", elastic, (512,) * 3, "float32", "vx vy vz sxx syy szz sxy sxz syz", "buoyancy lambda mu"
    ),
}


def array_ops(
    library: Any, shift: Callable[[Array, int, int], Array], kernel: Callable[[Arrays], Arrays] = tuple
) -> Ops:
    """For a library like NumPy. `shift` takes an array, an offset and the number of a dimension."""

    def along(a: Array, axis: str, offset: int) -> Array:
        return shift(a, offset, a.ndim - 1 - "xyz".index(axis)) if offset else a

    return Ops(
        along, kernel, library.sqrt, library.abs, library.maximum, library, lambda a: library.arange(len(a))
    )
