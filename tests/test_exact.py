"""Exact solutions: the error is small, and falls with the spacing at the order that the scheme promises.

Every run costs a compilation, so independent cases share a deck, as fields that never read one another.
Decks are mappings here, written out as JSON, which is YAML too.
"""

import json
import math
from itertools import pairwise

import h5py
import harness
import numpy as np

STAGGERS = {"centres": [], "x_faces": ["x"], "y_faces": ["y"], "nodes": ["x", "y"]}


def evaluate(expression, result, name):
    """NumPy's value of a deck's expression, at the points of a field and the time of the result."""
    names = {word: getattr(np, word) for word in ("sin", "cos", "exp", "log", "sqrt", "pi")}
    names |= dict(zip("xyz", result.coordinates(name), strict=False))
    return eval(expression.replace("^", "**"), names | {"t": result.report["time"]})


def difference(result, name, exact):
    # Result.fields would read every field for each one that is compared.
    with h5py.File(result.folder / "latest.h5", "r") as file:
        return file[name][...] - evaluate(exact, result, name)


class Convergence(harness.Case):
    def refine(self, deck, sizes):
        """Runs a deck for each value of its parameter n, which doubles from one to the next."""
        deck = json.dumps(deck | {"parameters": {"n": sizes[0]}}, indent=1)
        return [self.solve(deck, f"n={n}") for n in sizes]

    def assert_order(self, errors, order, bound, slack=0.1):
        """Too high an order fails as well: it would mean that the case does not test what it says."""
        measured = [math.log2(coarse / fine) for coarse, fine in pairwise(errors)]
        for value in measured:
            self.assertAlmostEqual(value, order, delta=slack, msg=f"errors {errors}, orders {measured}")
        self.assertLess(errors[-1], bound)

    def assert_converges(self, results, name, exact, order, bound, **options):
        with self.subTest(field=name):
            errors = [np.abs(difference(result, name, exact)).max() for result in results]
            self.assert_order(errors, order, bound, **options)


class Heat(Convergence):
    """Euler's error is O(dt), and dt falls as dx^2, so the whole error is of second order."""

    def check(self, grid, boundary, exact, sizes, bound):
        deck = {
            "grid": grid,
            "fields": {"u": {"initial": exact}},
            "boundary": boundary,
            "kernels": "u += dt*laplace(u)",
            "time": {"dt": "0.064/n^2", "end": 0.02},
        }
        self.assert_converges(self.refine(deck, sizes), "u", exact, 2, bound)

    def test_1d(self):
        exact = "exp(-pi^2*t)*sin(pi*x) + exp(-9*pi^2*t)*sin(3*pi*x)"
        self.check({"cells": "n", "size": 1}, {"value": 0}, exact, (16, 32, 64), 4e-4)

    def test_2d_periodic(self):
        grid = {"cells": ["n", "n"], "size": 1, "periodic": ["x", "y"]}
        self.check(grid, {}, "exp(-8*pi^2*t)*sin(2*pi*(x + y) + 1)", (16, 32, 64), 7e-5)

    def test_2d_unequal_spacings(self):
        grid = {"cells": ["n", "3*n/2"], "size": [1, 3], "origin": [0.5, -1]}
        boundary = {"x": {"value": 0}, "y": {"gradient": 0}}
        self.check(grid, boundary, "exp(-2*pi^2*t)*cos(pi*x)*cos(pi*y)", (16, 32), 4.5e-4)

    def test_3d_unequal_spacings(self):
        grid = {"cells": ["n", "5*n/4", "3*n/4"], "size": [1, 2, 0.5], "periodic": "y"}
        boundary = {"all": {"value": 0}, "z_low": {"gradient": 0}}
        exact = "exp(-3*pi^2*t)*sin(pi*x)*sin(pi*y + 1)*cos(pi*z)"
        self.check(grid, boundary, exact, (16, 32), 6e-5)


class Walls(Convergence):
    """Heat in a rectangle, on each of its four kinds of points."""

    # Neither it nor its gradient is zero, steady or uniform on any wall.
    EXACT = "exp(-13*t)*sin(2*x + 0.4)*cos(3*y + 0.5)"
    SLOPE_X = "2*exp(-13*t)*cos(2*x + 0.4)*cos(3*y + 0.5)"
    SLOPE_Y = "-3*exp(-13*t)*sin(2*x + 0.4)*sin(3*y + 0.5)"

    def plate(self, boundary, exact=EXACT, rate="laplace({u})", sizes=(16, 32)):
        deck = {
            "grid": {"cells": ["n", "3*n/2"], "size": 1},
            "fields": {name: {"initial": exact, "stagger": axes} for name, axes in STAGGERS.items()},
            "boundary": boundary,
            "kernels": [f"{name} += dt*({rate.format(u=name)})" for name in STAGGERS],
            "time": {"dt": "0.1/n^2", "end": 0.05},
        }
        return self.refine(deck, sizes)

    def check(self, results, order, bound, exact=EXACT):
        for name in STAGGERS:
            self.assert_converges(results, name, exact, order, bound)

    def test_value(self):
        results = self.plate({"value": self.EXACT}, sizes=(32, 64))
        self.check(results, 2, 7e-5)
        # Points on a wall are saved with the value at the state's own time, not that of the last step.
        wrong = difference(results[0], "nodes", self.EXACT)
        np.testing.assert_allclose(wrong[[0, -1], :], 0, atol=1e-14)
        np.testing.assert_allclose(wrong[:, [0, -1]], 0, atol=1e-14)

    def test_gradient(self):
        boundary = {
            "x_low": {"gradient": f"-({self.SLOPE_X})"},
            "x_high": {"gradient": self.SLOPE_X},
            "y_low": {"gradient": f"-({self.SLOPE_Y})"},
            "y_high": {"gradient": self.SLOPE_Y},
        }
        self.check(self.plate(boundary), 2, 4e-4)

    def test_value_and_gradient_under_a_wide_stencil(self):
        # Mirrors are of second order whatever the stencil, unless the solution is odd or even about the wall.
        boundary = {
            "all": {"value": self.EXACT},
            "x_high": {"gradient": self.SLOPE_X},
            "y_low": {"gradient": f"-({self.SLOPE_Y})"},
        }
        self.check(self.plate(boundary, rate="laplace({u}, 4)", sizes=(32, 64)), 2, 8e-5)

    def test_extend(self):
        # Copying the last point insulates the place half a cell beyond it. For centres that is the wall.
        # For faces it is half a cell outside, and a wall that is misplaced by O(dx) costs an order.
        exact = "exp(-2*pi^2*t)*cos(pi*x)*cos(pi*y)"
        results = self.plate("extend", exact, sizes=(32, 64))
        self.assert_converges(results, "centres", exact, 2, 4e-5)
        for name in ("x_faces", "y_faces", "nodes"):
            self.assert_converges(results, name, exact, 1, 0.016)

    def test_outside(self):
        self.check(self.plate({"outside": self.EXACT}), 2, 9e-5)

    def test_outside_given_the_walls_value(self):
        # The value belongs on the wall but is read half a cell or a cell beyond it: first order.
        exact = "exp(-2*pi^2*t)*sin(pi*x)*sin(pi*y)"
        self.check(self.plate({"outside": 0}, exact, sizes=(32, 64)), 1, 0.02, exact)

    def test_outside_by_distance(self):
        # The wall is half way from the mirror point, so `distance` locates the point that is read.
        places = {
            "x_low": ("2*x", "2*(-distance/2)"),
            "x_high": ("2*x", "2*(1 + distance/2)"),
            "y_low": ("3*y", "3*(-distance/2)"),
            "y_high": ("3*y", "3*(1 + distance/2)"),
        }
        boundary = {wall: {"outside": self.EXACT.replace(*place)} for wall, place in places.items()}
        self.check(self.plate(boundary), 2, 9e-5)

    def test_corners(self):
        # Only a mixed derivative reads beyond two walls at once.
        exact = "exp(-16*t)*sin(2*x + 3*y + 0.4)"
        slope = "exp(-16*t)*cos(2*x + 3*y + 0.4)"
        boundary = {
            "all": {"value": exact},
            "x_high": {"gradient": f"2*{slope}"},
            "y_low": {"outside": exact},
        }
        results = self.plate(boundary, exact, "laplace({u}) + diff(diff({u}, x), y)/2")
        self.check(results, 2, 2.5e-4, exact)

    def test_a_different_rule_on_each_axis_in_3d(self):
        exact = "exp(-14*t)*sin(2*x + 0.4)*cos(3*y + 0.5)*sin(z + 0.6)"
        slope = "exp(-14*t)*sin(2*x + 0.4)*cos(3*y + 0.5)*cos(z + 0.6)"
        staggers = {"centres": [], "z_faces": ["z"], "nodes": ["x", "y", "z"]}
        deck = {
            "grid": {"cells": ["n", "5*n/4", "3*n/4"], "size": 1},
            "fields": {name: {"initial": exact, "stagger": axes} for name, axes in staggers.items()},
            "boundary": {
                "x": {"outside": exact},
                "y": {"value": exact},
                "z_low": {"gradient": f"-{slope}"},
                "z_high": {"gradient": slope},
            },
            "kernels": [f"{name} += dt*laplace({name})" for name in staggers],
            "time": {"dt": "0.1/n^2", "end": 0.025},
        }
        results = self.refine(deck, (16, 32))
        for name in staggers:
            self.assert_converges(results, name, exact, 2, 5e-4)


class Acoustic(Convergence):
    def leapfrog(self, grid, exact, dt, speed="1", **more):
        """A deck that starts from the exact solution. `exact` has {t} for the time."""
        return {
            "grid": grid,
            "fields": {
                "c": {"initial": speed},
                "p": {"initial": exact.format(t="0")},
                "previous": {"initial": exact.format(t="(-dt)")},
            },
            "kernels": "p, previous = 2*p - previous + (c*dt)^2*laplace(p), p",
            "time": {"dt": dt, "end": 0.75},
            **more,
        }

    def test_standing_between_walls(self):
        exact = "sin(pi*x)*cos(2*pi*y)*sin(2*pi*z)*cos(3*pi*{t})"
        grid = {"cells": ["n", "n", "n"], "size": [1, 1, 0.75]}
        boundary = {"all": {"gradient": 0}, "x": {"value": 0}, "z_low": {"value": 0}}
        results = self.refine(self.leapfrog(grid, exact, "0.25/n", boundary=boundary), (16, 32))
        self.assert_converges(results, "p", exact.format(t="t"), 2, 5.5e-3)

    def test_standing_at_eighth_order(self):
        # A mode is odd or even about each wall, so mirrors are exact however deep the stencil reads.
        # Leapfrog's error is O(dt^2), so dt must fall as dx^4 to keep up.
        exact = "sin(3*pi*x)*cos(4*pi*y)*cos(5*pi*{t})"
        grid = {"cells": ["n", "n"], "size": 1}
        boundary = {"x": {"value": 0}, "y": {"gradient": 0}}
        results = self.refine(self.leapfrog(grid, exact, "16/n^4", boundary=boundary, order=8), (16, 32))
        self.assert_converges(results, "p", exact.format(t="t"), 8, 5.5e-7, slack=0.3)

    def test_standing_where_the_speed_varies(self):
        exact = "sqrt(x)*sin(2*pi*log(x))*cos(sqrt(4*pi^2 + 1/4)*{t})"
        grid = {"cells": "n", "origin": 1, "size": "exp(1) - 1"}
        results = self.refine(self.leapfrog(grid, exact, "0.25/n", "x", boundary={"value": 0}), (64, 128))
        self.assert_converges(results, "p", exact.format(t="t"), 2, 9e-4)

    def test_travelling_on_a_periodic_axis(self):
        exact = "sin(2*pi*(x - {t}))"
        grid = {"cells": "n", "size": 1, "periodic": "x"}
        for order, dt, bound in (2, "0.5/n", 7e-3), (4, "0.25/n^2", 4.5e-5):
            with self.subTest(order=order):
                results = self.refine(self.leapfrog(grid, exact, dt, order=order), (16, 32))
                self.assert_converges(results, "p", exact.format(t="t"), order, bound)

    def test_travelling_along_a_duct_on_a_staggered_grid(self):
        # The walls hold v at 0, so p needs no rule. The velocity is half a step behind the pressure.
        exact = {
            "p": "cos(3*pi*y)*sin(4*pi*x - 5*pi*t)",
            "u": "4/5*cos(3*pi*y)*sin(4*pi*x - 5*pi*(t - 0.125/n))",
            "v": "3/5*sin(3*pi*y)*cos(4*pi*x - 5*pi*(t - 0.125/n))",
        }
        deck = {
            "grid": {"cells": ["n", "n"], "size": 1, "periodic": "x"},
            "fields": {
                "p": {"initial": exact["p"]},
                "u": {"initial": exact["u"], "stagger": "x"},
                "v": {"initial": exact["v"], "stagger": "y", "boundary": {"value": 0}},
            },
            "kernels": ["u -= dt*sdiff(p, x)", "v -= dt*sdiff(p, y)", "p -= dt*(sdiff(u, x) + sdiff(v, y))"],
            "time": {"dt": "0.25/n", "end": 0.75},
        }
        self.assert_converges(self.refine(deck, (32, 64)), "p", exact["p"], 2, 0.016)


class Operators(Convergence):
    """On the lowest power that a stencil gets wrong, its error is a known constant times dx^order.

    That constant is large, so rounding does not hide even the 16th order. To find it at every point also
    shows that the stencil is exact for all lower powers.
    """

    SIZES = (8, 16)

    @staticmethod
    def truncation(operator, order, spacing):
        """The error on x^(order + 1), or for diff2 on x^(order + 2), by the remainder of interpolation."""
        offsets = np.arange(1, order // 2 + 1) - (0.5 if operator == "sdiff" else 0)
        return -np.prod(-((offsets * spacing) ** 2)) * (2 if operator == "diff2" else 1)

    @staticmethod
    def power(axes, exponent):
        """A field that goes on beyond the walls."""
        expression = " + ".join(f"{axis}^{exponent}" for axis in axes)
        return {"initial": expression, "boundary": {"outside": expression}}

    def check(self, results, name, operator, order, sizes):
        """`sizes` has the length of each axis along which the field is a derivative."""
        factor = (order + 1) * (order + 2 if operator == "diff2" else 1)
        exact = " + ".join(f"{factor}*{axis}^{order}" for axis in sizes)
        with self.subTest(field=name, order=order):
            errors = []
            for n, result in zip(self.SIZES, results, strict=True):
                expected = sum(self.truncation(operator, order, size / n) for size in sizes.values())
                found = difference(result, name, exact)
                np.testing.assert_allclose(found, expected, rtol=1e-3)
                errors.append(np.abs(found).max())
            self.assert_order(errors, order, 1.001 * abs(expected), slack=0.01)

    def test_the_decks_order(self):
        sizes = {"x": 2, "y": 2.25, "z": 2.5}
        for order in (2, 4, 6, 16) if harness.BRIEF else range(2, 17, 2):
            fields = {"odd": self.power(sizes, order + 1), "even": self.power(sizes, order + 2), "total": {}}
            kernels, cases = ["total = laplace(even)"], [("total", "diff2", sizes)]
            # The operators take the axes in turn, which spares compiling every pair at every order.
            for turn, (operator, source) in enumerate([("diff", "odd"), ("sdiff", "odd"), ("diff2", "even")]):
                axis = "xyz"[(order + turn) % 3]
                name = f"{operator}_{axis}"
                fields[name] = {"stagger": axis} if operator == "sdiff" else {}
                kernels.append(f"{name} = {operator}({source}, {axis})")
                cases.append((name, operator, {axis: sizes[axis]}))
            deck = {
                "grid": {"cells": ["n"] * 3, "size": [*sizes.values()], "origin": [-1, -1.125, -1.25]},
                "order": order,
                "fields": fields,
                "kernels": kernels,
                "time": {"steps": 1},
            }
            results = self.refine(deck, self.SIZES)
            for name, operator, along in cases:
                self.check(results, name, operator, order, along)

    def test_an_operators_own_order(self):
        # Here the sources lie on faces, so that sdiff goes the other way: from faces to centres.
        fields, kernels, cases = {}, [], []
        for order in 2, 10, 16:
            fields[f"odd{order}"] = self.power("x", order + 1) | {"stagger": "x"}
            fields[f"even{order}"] = self.power("x", order + 2) | {"stagger": "x"}
            for operator, arguments, stencil in (
                ("diff", f"odd{order}, x", "diff"),
                ("sdiff", f"odd{order}, x", "sdiff"),
                ("diff2", f"even{order}, x", "diff2"),
                ("laplace", f"even{order}", "diff2"),
            ):
                name = f"{operator}_{order}"
                fields[name] = {} if operator == "sdiff" else {"stagger": "x"}
                kernels.append(f"{name} = {operator}({arguments}, {order})")
                cases.append((name, stencil, order))
        deck = {
            "grid": {"cells": "n", "size": 2, "origin": -1},
            "order": 6,
            "fields": fields,
            "kernels": kernels,
            "time": {"steps": 1},
        }
        results = self.refine(deck, self.SIZES)
        for name, stencil, order in cases:
            self.check(results, name, stencil, order, {"x": 2})


class Cavity(Convergence):
    """The three lowest modes of a metal box, 50 by 40 by 30 mm, at once: each has one component of E."""

    C = 299792458
    SIDES = (("x", 0.05), ("y", 0.04), ("z", 0.03))
    DECK = """
parameters: {n: 25, c: 299792458}
grid:
  cells: [n, 4*n/5, 3*n/5]
  spacing: 0.05/n
fields:
  Ex: {stagger: [y, z], initial: sin(pi*y/0.04)*sin(pi*z/0.03)}
  Ey: {stagger: [x, z], initial: sin(pi*x/0.05)*sin(pi*z/0.03)}
  Ez: {stagger: [x, y], initial: sin(pi*x/0.05)*sin(pi*y/0.04)}
  # Half a step before it passes through 0, so that each mode of E goes as cos(w*t).
  Bx: {stagger: x, initial: "dt/2*(sdiff(Ez, y) - sdiff(Ey, z))"}
  By: {stagger: y, initial: "dt/2*(sdiff(Ex, z) - sdiff(Ez, x))"}
  Bz: {stagger: z, initial: "dt/2*(sdiff(Ey, x) - sdiff(Ex, y))"}
boundary: {value: 0}
kernels: |
  Bx -= dt*(sdiff(Ez, y) - sdiff(Ey, z))
  By -= dt*(sdiff(Ex, z) - sdiff(Ez, x))
  Bz -= dt*(sdiff(Ey, x) - sdiff(Ex, y))
  Ex += dt*c^2*(sdiff(Bz, y) - sdiff(By, z))
  Ey += dt*c^2*(sdiff(Bx, z) - sdiff(Bz, x))
  Ez += dt*c^2*(sdiff(By, x) - sdiff(Bx, y))
time:
  dt: 0.99*dx/(c*sqrt(3))
  end: 5e-11                        # under half a period, so that the amplitude gives the phase
"""

    def sides(self, name):
        """The axes along which a component's mode varies, with their lengths."""
        return {axis: side for axis, side in self.SIDES if axis != name[1]}

    def mode(self, result, name):
        shape = "*".join(f"sin(pi*{axis}/{side})" for axis, side in self.sides(name).items())
        return np.broadcast_to(evaluate(shape, result, name), result.fields[name].shape)

    def frequency(self, result, name):
        mode = self.mode(result, name)
        amplitude = (result.fields[name] * mode).sum() / (mode**2).sum()
        return math.acos(amplitude) / (2 * math.pi * result.report["time"])

    def yee_frequency(self, name, spacing):
        dt = 0.99 * spacing / (self.C * math.sqrt(3))
        sines = [math.sin(math.pi * spacing / (2 * side)) for side in self.sides(name).values()]
        return math.asin(self.C * dt / spacing * math.hypot(*sines)) / (math.pi * dt)

    def test_dispersion_relation(self):
        short, long = self.solve(self.DECK), self.solve(self.DECK, "time.end=2e-9")
        for name, gigahertz in ("Ez", 4.7974219), ("Ey", 5.8227983), ("Ex", 6.2418789):
            with self.subTest(field=name):
                self.assertAlmostEqual(self.frequency(short, name) / 1e9, gigahertz, delta=1e-7)
                # After ten periods the mode still has its shape, its amplitude and its phase.
                phase = 2 * math.pi * self.yee_frequency(name, 0.002) * long.report["time"]
                expected = math.cos(phase) * self.mode(long, name)
                np.testing.assert_allclose(long.fields[name], expected, rtol=0, atol=1e-11)

    def test_convergence_to_the_true_frequency(self):
        results = [self.solve(self.DECK, f"n={n}") for n in (25, 50)]
        for name in "Ex", "Ey", "Ez":
            with self.subTest(field=name):
                true = self.C / 2 * math.hypot(*(1 / side for side in self.sides(name).values()))
                errors = [abs(self.frequency(result, name) / true - 1) for result in results]
                self.assert_order(errors, 2, 2e-4)


if __name__ == "__main__":
    harness.main()
