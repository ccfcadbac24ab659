"""What random decks cannot check: random numbers, rounding and time."""

import math

import harness
import numpy as np

NOISE = """
grid: {cells: [64, 64], periodic: [x, y]}
fields:
  a: {initial: random()}
  b: {initial: random()}
  now:
  before:
  beside:
kernels:
  - |
    r = random()
    before, now, beside = now, r, r[x+1]
time: {steps: 2}
"""


def evaluated(expressions, cells=8, precision="float64", top=""):
    """A deck that assigns each expression to a field, f0, f1, ..., with `u` as the index."""
    fields = "".join(f"  f{i}:\n" for i in range(len(expressions)))
    lines = "".join(f"    f{i} = {e}\n" for i, e in enumerate(expressions))
    return (
        f"precision: {precision}\n{top}grid: {{cells: {cells}}}\ntime: {{steps: 1}}\n"
        f"fields:\n  u: {{initial: ix}}\n{fields}kernels:\n  - |\n{lines}"
    )


class Language(harness.Case):
    def test_random_numbers(self):
        deck = self.deck(NOISE)
        f = self.solve(deck).fields
        samples = [f[name].ravel() for name in ("a", "b", "now", "before")]
        samples += [self.solve(deck, "seed=1").fields["a"].ravel(), np.roll(f["a"], 1, 0).ravel()]
        for values in samples:
            self.assertTrue(values.min() >= 0 and values.max() < 1)
            self.assertAlmostEqual(values.mean(), 1 / 2, delta=0.02)
            self.assertAlmostEqual(values.var(), 1 / 12, delta=0.005)
        self.assertLess(abs(np.corrcoef(samples) - np.eye(len(samples))).max(), 0.06)
        np.testing.assert_array_equal(f["beside"], np.roll(f["now"], -1, 1))
        # Neither the grid's size, the deck's layout nor its precision changes them.
        moved = "# a comment\n" + NOISE.replace("  a: {initial: random()}\n", "").replace(
            "  now:", "  a:\n    initial: random( )\n  now:"
        )
        small = self.solve(moved, "grid.cells=[7, 5]", "precision=float32", workers=2).fields
        for name in ("a", "b", "now"):
            np.testing.assert_array_equal(small[name], np.floor(f[name][:5, :7] * 2**24) / 2**24)

    def test_division_is_exact_where_something_jumps(self):
        expressions = ["floor(u/49)", "u/49 == 1", "ceil(ix/49)", "mod(u/49, 1)", "where(u/49 - 1, 0, 1)"]
        found = self.solve(evaluated(expressions, cells=99)).fields
        q = np.arange(99) / 49
        for i, expected in enumerate([np.floor(q), q == 1, np.ceil(q), q % 1, q == 1]):
            np.testing.assert_array_equal(found[f"f{i}"], expected, expressions[i])

    def divide(self, above, below, expressions):
        """The fields of expressions in which `u` and `w` hold these values."""
        np.save(self.home / "above.npy", above)
        np.save(self.home / "below.npy", below)
        deck = evaluated(expressions, cells=len(above), precision=above.dtype.name)
        files = ["fields.u.initial={file: above.npy}", "fields.w.initial={file: below.npy}"]
        return self.solve(deck, *files).fields

    def test_division_of_fields_over_the_whole_range(self):
        rng = np.random.default_rng(2)
        for kind in (np.float32, np.float64):
            with self.subTest(kind.__name__):
                info = np.finfo(kind)
                exponents = rng.integers(info.minexp - info.nmant + 8, info.maxexp - 8, 4000)
                shifts = np.clip(exponents, info.minexp + 40, info.maxexp - 20) - exponents
                below = np.ldexp(rng.integers(1, 256, 4000) * rng.choice([-1, 1], 4000), exponents).astype(
                    kind
                )
                whole = np.ldexp(rng.integers(0, 2000, 4000), shifts).astype(kind)
                np.testing.assert_array_equal(self.divide(whole * below, below, ["u/w"])["f0"], whole)
                above = (whole * rng.uniform(0.5, 1, 4000)).astype(kind) * below
                np.testing.assert_array_max_ulp(self.divide(above, below, ["u/w"])["f0"], above / below, 1)

    def test_division_by_zero_and_by_infinity(self):
        expressions = [
            "u/w > 1e30",
            "u/w < -1e30",
            "where(u/w < 1, 0, where(u/w >= 1, 0, 1))",
            "3/(1/w) == 3*w",
        ]
        for kind in (np.float32, np.float64):
            with self.subTest(kind.__name__):
                above, below = np.array([[1, -1, 1, 0, 0, np.finfo(kind).max], [0, 0, -0.0, 0, 2, 0.5]], kind)
                found = self.divide(above, below, expressions)
                np.testing.assert_array_equal(
                    [found[f"f{i}"] for i in range(4)],
                    [[1, 0, 0, 0, 0, 1], [0, 1, 1, 0, 0, 0], [0, 0, 0, 1, 0, 0], [1] * 6],
                )

    def test_roots_and_inverses_over_the_whole_range(self):
        rng = np.random.default_rng(3)
        for kind in (np.float32, np.float64):
            with self.subTest(kind.__name__):
                info = np.finfo(kind)
                exponents = rng.integers(info.minexp - info.nmant, info.maxexp - 3, 4000)
                u = np.ldexp(rng.uniform(1, 2, 4000), exponents).astype(kind)
                w = np.ldexp(rng.integers(0, 2000, 4000), exponents // 5).astype(kind)
                u[:64] = 2.0 ** np.arange(64)
                found = self.divide(u, w, ["sqrt(u)", "sqrt(w*w)", "1/max(u, 1e-30)"])
                np.testing.assert_array_max_ulp(found["f0"], np.sqrt(u), 1)
                np.testing.assert_array_equal(found["f1"], w)
                np.testing.assert_array_max_ulp(found["f2"], 1 / np.maximum(u, kind(1e-30)), 1)
                np.testing.assert_array_equal(found["f2"][:64], 1 / u[:64])

    def test_what_is_not_finite_stays_so(self):
        def is_nan(text):
            return f"where({text} < 1, 0, where({text} >= 1, 0, 1))"

        nans = ["sqrt(u)", "sqrt(u/w)", "min(w/w, 2)", "min(2, w/w)", "max(w/w, 2)", "max(2, w/w)"]
        expressions = [*map(is_nan, nans), "sqrt(-u/w) > 1e30", "1/(1 + (u/w)^2) == 0", "1/sqrt(w) > 1e30"]
        for precision in ("float32", "float64"):
            found = self.divide(*np.array([[-1], [0]], precision), expressions)
            self.assertEqual([found[f"f{i}"][0] for i in range(len(expressions))], [1] * len(expressions))

    def test_an_exact_zero_stays_zero(self):
        expressions = [
            "sqrt(1 - u/10)",
            "(1 - u/10)^1.5",
            "sqrt(1 - (ix + 10)/10)",
            "sqrt(u/3*(u/3) - w*w)",
            "w*(u/7) - u/7*w",
        ]
        found = self.solve(
            evaluated(expressions, cells=1), "fields.u.initial=10", "fields.w.initial=10/3"
        ).fields
        for i, text in enumerate(expressions):
            np.testing.assert_array_equal(found[f"f{i}"], 0, text)

    def test_gathered_factors_do_not_underflow(self):
        deck = evaluated(["1e-30*(t + 1)*u*1e-20", "1e-30*u*1e-20"], precision="float32")
        found = self.solve(deck, "fields.u.initial=1e20").fields
        np.testing.assert_allclose([found["f0"], found["f1"]], 1e-30, rtol=1e-6)

    def test_initial_values_read_each_other_unrounded(self):
        deck = """
precision: float32
grid: {cells: 1000, size: 1}
fields:
  u: {initial: 300 + cos(2*pi*x)}
  v: {initial: laplace(u)}
time: {steps: 0}
"""
        expected = -4 * np.pi**2 * np.cos(2 * np.pi * (np.arange(1000) + 0.5) / 1000)
        np.testing.assert_allclose(self.solve(deck, workers=2).fields["v"], expected, atol=2e-4)

    def test_normal_numbers(self):
        values = self.solve(NOISE, "fields.a.initial=normal()", "grid.cells=[200, 200]").fields["a"]
        moments = [np.mean(values**power) for power in (1, 2, 3, 4)]
        np.testing.assert_allclose(moments, [0, 1, 0, 3], atol=0.12)
        self.assertAlmostEqual(np.mean(abs(values) > 2), 0.0455, delta=0.005)

    def test_each_round_draws_afresh_but_a_temporary_keeps_its_draw(self):
        kernels = "kernels=[r = random(), {repeat: 2, do: 'before, now, a, b = now, random(), b, r'}]"
        f = self.solve(NOISE, kernels, "time.steps=1").fields
        np.testing.assert_array_equal(f["a"], f["b"])
        self.assertLess(abs(np.corrcoef(f["before"].ravel(), f["now"].ravel())[0, 1]), 0.06)

    def test_sums_are_exact(self):
        values = np.random.default_rng(1).normal(size=(9, 40)) * 10.0 ** np.linspace(-320, 300, 360).reshape(
            9, 40
        )
        cases = {
            "wide": values,
            "cancelling": np.where(values > 1, 0, values) + values[::-1] * (values[::-1] > 1e100),
        }
        cases["cancelling"][0, :2], cases["tiny"] = (1e299, -1e299), values * (abs(values) < 1e-310)
        deck = "grid: {cells: [40, 9]}\nfields: {u: {initial: {file: u.npy}}}\ntime: {steps: 0}\n"
        deck += "history:\n  values:\n    {sum: sum(u), low: minimum(u), over: sum(u/0), "
        deck += "nan: 'maximum(where(ix == 3, sqrt(-1 - x), u))'}\n"
        for name, array in cases.items():
            np.save(self.home / "u.npy", array)
            found = self.solve(deck, workers=2).history
            self.assertEqual(
                [found["sum"][0], found["low"][0]], [math.fsum(array.ravel()), array.min()], name
            )
            self.assertTrue(np.isnan(found["over"][0]) and np.isnan(found["nan"][0]))

    def test_sums_are_exact_where_a_thread_has_many_points(self):
        """The values come again with the other sign, so that any rounding would be all that is left."""
        rng = np.random.default_rng(2)
        deck = "grid: {cells: [40, 9, 8]}\nfields: {u: {initial: {file: u.npy}}}\ntime: {steps: 0}\n"
        deck += "history: {values: {sum: sum(u), over: sum(u + 1/(ix != 3))}}\n"
        for precision, decades in (("float32", 1), ("float32", 6), ("float32", 30), ("float64", 30)):
            half = (rng.normal(size=1440) * 10 ** rng.uniform(-decades, decades, 1440)).astype(precision)
            array = np.concatenate([half, -rng.permutation(half[1:]), [0]]).astype(precision)
            np.save(self.home / "u.npy", array.reshape(8, 9, 40))
            found = self.solve(deck, f"precision={precision}", schedule="steps=1,cells=4,rows=2").history
            self.assertEqual([found["sum"][0], found["over"][0]], [half[0], np.inf], (precision, decades))

    def test_results_do_not_sway_the_solution(self):
        deck = self.deck(NOISE.replace("time:", "  - a = (a + b[x+1])/49 + x/49*b\ntime:"))
        watched = "floor(a/49 + x/49) + sqrt(2 - a)"
        results = [
            f"history.values.h=sum({watched})",
            f"probes.p={{of: {watched}, at: [1, 1]}}",
            f"time.until=sum({watched}) < 0",
        ]
        self.assert_same_bits(self.solve(deck, *results).fields, self.solve(deck).fields)

    def test_code_grows_gently_with_nested_differences(self):
        deck = (
            "grid: {cells: [40, 40, 40]}\norder: 8\nboundary: {value: 0}\nfields: {u: }\ntime: {steps: 1}\n"
        )
        code = self.command(
            "check", self.deck(deck + "kernels: u -= laplace(laplace(laplace(u)))"), "--emit", "c"
        )
        self.assertLess(len(code.stdout.splitlines()), 1000)

    def test_functions_of_axes(self):
        deck = """
grid: {cells: [3, 4], spacing: [2, 5], origin: [10, 100]}
order: 6
define:
  weighted(w): sum_axes(a, w*(a - origin(a)) + 1000*cells(a)*index(a))
fields: {u: }
kernels: |
  a = 0.5
  u = weighted(a) + order*sum_axes(b, a*spacing(b))
time: {steps: 1}
"""
        iy, ix = np.indices((4, 3))
        expected = 0.5 * (2 * (ix + 0.5) + 5 * (iy + 0.5)) + 1000 * (3 * ix + 4 * iy) + 6 * 3.5
        np.testing.assert_array_equal(self.solve(deck).fields["u"], expected)

    def test_rules_make_no_false_cycle_of_initial_values(self):
        deck = "grid: {cells: 2}\ntime: {steps: 0}\nfields:\n  q: {initial: 2*p}\n  u: {initial: 'p[x+1]'}\n"
        deck += "  p: {initial: 1 + ix, boundary: {x_low: {outside: u}, x_high: {outside: q}}}\n"
        np.testing.assert_array_equal(self.solve(deck).fields["u"], [2, 4])
        deck = "grid: {cells: [1, 2]}\ntime: {steps: 0}\nfields:\n"
        deck += "  p: {initial: 1 + iy, boundary: {x: extend, y_low: {outside: u}, y_high: {outside: 3*q}}}\n"
        deck += "  u: {initial: 'p[y+1]'}\n  q: {initial: 'p[x-1]'}\n"
        np.testing.assert_array_equal(self.solve(deck).fields["u"], [[2], [6]])
        refusal = self.command("check", self.deck(deck.replace("p[x-1]", "p[y-1]")), status=2).stderr
        self.assertIn("through a cycle", refusal)

    def test_special_values(self):
        nan = "sqrt(-1 - u)"
        cases = {
            f"where(u >= 0, 2, {nan})": 2,
            f"min(1, {nan}) != min(1, {nan})": 1,
            f"max({nan}, 1, u) != max({nan}, 1, u)": 1,
            "mod(-1 + 0*u, 3) + mod(1 + 0*u, -3)/10": 1.8,
            "sign(0*u)": 0,
            "-2^2 + 2^-1 + 2^3^2 + 1/2": 509,
            "1.E-3 + 1d-3 + .5 + 010": 10.502,
            "not 1 > 2 and 3 or 0": 1,
        }
        found = self.solve(evaluated(list(cases))).fields
        for i, (text, expected) in enumerate(cases.items()):
            np.testing.assert_allclose(found[f"f{i}"], expected, rtol=1e-15, err_msg=text)

    def test_float32_rounds_uniform_values_and_initial_values_once(self):
        deck = evaluated(["(1e8 + t + 1) - 1e8 + 0*u"], precision="float32")
        found = self.solve(deck, "fields.u.initial=(1e8 + x/3) - 1e8").fields
        np.testing.assert_array_equal(found["f0"], np.float32(1))
        np.testing.assert_array_equal(found["u"], ((1e8 + (np.arange(8) + 0.5) / 3) - 1e8).astype("f4"))

    def test_a_uniform_state_stays_exactly_uniform(self):
        deck = """
precision: float32
grid: {cells: [5, 5, 5], size: 0.7, periodic: [x, y, z]}
fields: {u: {initial: 0.7654321}, v: {initial: 1.2345679}, a: , b: , c: }
kernels:
  - |
    f = u*v
    a, b, c = laplace(u), f[x+1] - f, diff(u*v, z)
time: {steps: 1}
"""
        found = self.solve(deck).fields
        for name in "abc":
            np.testing.assert_array_equal(found[name], 0, name)

    def test_end_is_the_first_step_that_reaches_it(self):
        deck = self.deck(evaluated(["t"]))
        for end, steps in [("0.3", 3), ("0.3 + 1e-12", 3), ("0.31", 4), ("0", 0)]:
            result = self.solve(deck, f"time={{dt: 0.1, end: {end}, steps: 9}}")
            self.assertEqual((result.report["steps"], result.report["stopped_by"]), (steps, "end"))
            self.assertEqual(result.report["time"], steps * 0.1)
            np.testing.assert_array_equal(result.fields["f0"], max(0, steps - 1) * 0.1)


if __name__ == "__main__":
    harness.main()
