"""A wrong deck gets its place, its line and exit status 2, and nothing is written."""

import harness

GOOD = """\
title: A small deck
parameters:
  n: 8
  alpha: 0.1
grid:
  cells: [n, 6]
  size: 1
fields:
  temp:
    initial: sin(pi*x)
  v:
    stagger: [x]
boundary:
  all: {value: 0}
kernels:
  - |
    flux = alpha*sdiff(temp, x)
    temp += dt*sdiff(flux, x)
  - v = avg(temp, x)
time:
  dt: 0.001
  steps: 3
"""

# Text of the good deck, what replaces it with @ at the place to be named, and words of the message.
MISTAKES = [
    ("grid:", "@gird:", "unknown key 'gird'.*did you mean 'grid'"),
    ("initial:", "@intial:", "did you mean 'initial'"),
    ("  size: 1", "  size: 1\n  @size: 2", "'size' is repeated; it is also on line 7"),
    ("  size: 1", "  size: 1\n  spacing: @2", "not both"),
    ("  size: 1", "  size: @[1, 2, 3]", "has 3 numbers, but the grid is 2D"),
    ("  size: 1", "  size: @-1", "must be positive"),
    ("  size: 1", "  size: 1\n  periodic: [x, @z]", "unknown axis 'z'"),
    ("  size: 1", "@\tsize: 1", "never with a tab"),
    ("[n, 6]", "[@n/3, 6]", "whole number, but is 2.66"),
    ("[n, 6]", "[n, @0]", "must be from 1"),
    ("[n, 6]", "@[1e9, 1e9]", "past the limit"),
    ("[n, 6]", "[@max(n, 2), 6]", "put quotes round"),
    ("alpha: 0.1", "alpha: b\n  b: 2*@alpha", "cycle"),
    ("alpha: 0.1", "alpha: 0.1*@x", "'x' varies"),
    ("alpha: 0.1", "alpha: 1@/0", "must be finite"),
    ("  alpha: 0.1", "  alpha: 1 + @ramp\ntables: {ramp: {points: [[0, 1], [1, 2]]}}", "needs its argument"),
    (
        "    initial: sin(pi*x)\n  v:\n    stagger: [x]",
        "    initial: @ramp\n  v:\n    stagger: [x]\ntables: {ramp: {points: [[0, 1], [1, 2]]}}",
        "needs its argument",
    ),
    ("sin(pi*x)", "@spaceing(x)", "did you mean 'spacing'"),
    ("alpha: 0.1", "alpha: 0@,1", "decimals follow a point"),
    ("{value: 0}", "{value: 0,@5}", "decimals follow a point"),
    ("sin(pi*x)", "x@\u00b2", "write a power with"),
    ("sin(pi*x)", "@\u201cx\u201d", "typographic quotation mark"),
    ("sin(pi*x)", "x@\u200b", "hardly shows"),
    ("alpha: 0.1", "alpha: @1e999", "too large"),
    ("alpha: 0.1", "alpha: 0.1\n  @dx: 2", "already built in"),
    ("alpha: 0.1", "alpha: 0.1\n  @a-b: 2", "cannot be a name"),
    ("  v:", "  @alpha:", "already a parameter"),
    ("title: A small deck", "precision: @float23", "did you mean 'float32'"),
    ("title: A small deck", "order: @3", "must be even"),
    ("title: A small deck", "title: Heat@: a deck", "put quotes round"),
    ("title: A small deck\nparameters:", "title:\u00a0A small deck\nparameters@:", "no-break space"),
    ("title:", "@```yaml\ntitle:", "Markdown"),
    ("title: A small deck", "checkpoint: {every: @0}", "must be from 1"),
    ("sin(pi*x)", "sin(pi*@z)", "2D and has no z axis"),
    ("sin(pi*x)", "@sine(pi*x)", "did you mean 'sin'"),
    ("sin(pi*x)", "@sin(pi, x)", "takes 1 argument, not 2"),
    ("sin(pi*x)", "sin@(pi*x", "never closed"),
    ("sin(pi*x)", '"1 + @tmp"', "did you mean 'temp'"),
    ("sin(pi*x)", "1 @\u2212 x", "typographic minus"),
    ("sin(pi*x)", "0 < x @< 1", "do not chain"),
    ("sin(pi*x)", "2 @x", "expected an operator"),
    ("sin(pi*x)", "1 + @temp", "cycle"),
    ("sin(pi*x)", "@v", "points of 'temp'.*points of 'v' along x; write avg"),
    ("{value: 0}", "{@valeu: 0}", "did you mean 'value'"),
    ("{value: 0}", "@periodic", "grid.periodic"),
    ("{value: 0}", "{value: @distance}", "only in the rules gradient and outside"),
    ("{value: 0}", "{value: 0}\n  y: {gradient: @alpah}", "did you mean 'alpha'"),
    ("all:", "@x_lo:", "did you mean 'x_low'"),
    ("  - |", "  - @>", "folded block"),
    ("sdiff(temp, x)", "sdiff(@tmep, x)", "unknown name 'tmep'; did you mean 'temp'"),
    ("sdiff(temp, x)", "sdiff(temp, @2)", "expected an axis"),
    ("sdiff(temp, x)", "sdiff(temp, x, @5)", "must be even"),
    ("sdiff(temp, x)", "temp[x@+1/3]", "multiple of 1/2"),
    ("sdiff(temp, x)", "temp[x+@t]", "must be a constant"),
    ("sdiff(temp, x)", "temp[x@+1000]", "limit of 64 cells"),
    ("sdiff(temp, x)", "@temp[x+1/2, y+7]", "beyond the opposite wall"),
    ("sdiff(temp, x)", "diff(@temp, x)", "between the points of 'temp'"),
    ("temp +=", "@alpha +=", "a parameter, and cannot be assigned"),
    ("temp +=", "@t =", "built in, and cannot be assigned"),
    ("temp +=", "@tepm =", "nothing reads.*did you mean 'temp'"),
    ("temp +=", "temp@[x] +=", "shift the right side"),
    ("v = avg(temp, x)", "v, temp @= 1", "2 names are on the left, but 1 value"),
    ("v = avg(temp, x)", "v, @v = 1, 2", "assigned twice"),
    ("v = avg(temp, x)", "v = 1\n    @temp = 2", r"need a block that starts with \|"),
    ("v = avg(temp, x)", "@dv/dt = 1", "belongs under 'equations'"),
    ("v = avg(temp, x)", "v = point(0.5, @1.1)", "y = 1.1 is outside the grid"),
    ("v = avg(temp, x)", "v = point(@t, 1)", "must be a constant"),
    ("v = avg(temp, x)", "v = sum(temp + @v)", "between the points of 'v'"),
    ("v = avg(temp, x)", "{do: v = 1, until: @1}", "needs 'repeat'"),
    ("v = avg(temp, x)", "{do: v = 1, repeat: 2, until: v @> 1}", "varies with position"),
    ("title: A small deck", "equations: |\n  dv/dt = 1\n  @v = 2", "has a rate already"),
    ("title: A small deck", "equations: @dtmp/dt = 1", "did you mean 'temp'"),
    ("title: A small deck", "scalars: {s: 2@*x}", "varies with position"),
    ("title: A small deck", "history: {values: {peak: @temp}}", "reduce it with"),
    ("title: A small deck", "history: {values: {@time: t}}", "other than 'step' and 'time'"),
    ("title: A small deck", "probes: {p: {of: temp, at: @[0.5, 2]}}", "y = 2 is outside"),
    ("title: A small deck", "probes: {p: {of: @sum(temp), at: [0, 0]}}", "cannot hold a reduction"),
    ("title: A small deck", "probes: {@p: {of: temp}}", "one of 'at', 'line' and 'file'"),
    ("title: A small deck", "tables: {w: {points: @[[0, 1], [2, 1], [1, 1]]}}", "must be in order"),
    ("title: A small deck", "tables: {w: {file: @absent.txt}}", "No such file"),
    ("title: A small deck", "include: @acustic2d", "no deck 'acustic2d'.*did you mean 'acoustic2d'"),
    ("title: A small deck", "define: {f: g, g: 1 + @f}\nscalars: {s: f}", "cycle"),
    ("title: A small deck", "define: {f(a): a}\nscalars: {s: @f}", "takes 1 argument, not 0"),
    ("title: A small deck", "define: {f: 'return 1, 2'}\nscalars: {s: @f}", "gives 2 values"),
    ("title: A small deck", "define:\n  f: |\n    @a = 1\n    return 2\nscalars: {s: f}", "nothing reads"),
    ("title: A small deck", "define: {f: a @= 1}", "'return' goes on the last line"),
    (
        "kernels:\n  - |\n",
        "define: {f: '@flux'}\nkernels:\n  - flux = 1\n  - v = f + flux\n  - |\n",
        "unknown name 'flux'",
    ),
    ("{value: 0}", "{value: @temp}", "'value' cannot read the field"),
    ("{value: 0}", "{gradient: @v}", "of 'temp' cannot read 'v'"),
    ("{value: 0}", "{gradient: 'temp@[x+1]'}", "cannot shift it"),
    ("steps: 3", "steps: 3\n  integrator: @rk3", "did you mean 'rk4'"),
    ("time:\n  dt: 0.001", "scalars: {s: @dt}\ntime:\n  dt: 1 + t", "cannot use an adaptive dt"),
    ("dt: 0.001", "dt: @0", "must be positive"),
    ("steps: 3", "steps: @2.5", "whole number"),
    ("  dt: 0.001\n  steps: 3", "  @dt: 0.001", "would never end"),
    ("steps: 3", "steps: 3\n---\n@title: again", "second YAML document"),
]


class DeckErrors(harness.Case):
    def refuse(self, text, *options):
        deck = self.deck(text)
        message = self.command("run", deck.name, *options, status=2).stderr
        self.assertEqual([p for p in self.home.iterdir() if p.suffix != ".yaml"], [])
        return deck.name, message

    def test_the_good_deck_is_good(self):
        self.assertEqual(self.solve(GOOD).report["steps"], 3)

    def test_each_mistake_is_named_at_its_place(self):
        for old, new, words in MISTAKES:
            with self.subTest(new):
                self.assertIn(old, GOOD)
                before, after = GOOD.replace(old, new, 1).split("@")
                line, column = before.count("\n") + 1, len(before.split("\n")[-1]) + 1
                name, message = self.refuse(before + after)
                first, shown, mark = message.splitlines()
                self.assertRegex(first, f"^{name}:{line}:{column}: .*{words}")
                self.assertEqual(shown, "  " + (before + after).split("\n")[line - 1])
                self.assertEqual(mark.index("^"), column + 1)

    def test_a_wall_with_no_rule(self):
        _, message = self.refuse(GOOD.replace("all:", "x_low:"))
        self.assertRegex(message, r":19:13: 'temp' is read beyond the wall x_high, which has no rule")

    def test_settings(self):
        for setting, words in [
            ("alpah=1", "--set:1:1: .*did you mean 'alpha'"),
            ("time.stpes=1", "--set:1:6: .*did you mean 'steps'"),
            ("n=2*m", "--set:1:5: unknown name 'm'"),
            ("parameters.Alpha=1", "no parameter 'Alpha'; did you mean 'alpha'"),
            ("fields.temp=null", "unknown name 'temp'"),
            ("steps", "expected KEY=VALUE"),
            ("n=", "value is missing"),
            ("kernels.2=v=1", "a list of 2"),
        ]:
            with self.subTest(setting):
                self.assertRegex(self.refuse(GOOD, "--set", setting)[1], words)

    def test_a_setting_never_drops_a_rule(self):
        deck = GOOD.replace("\n  all: {value: 0}", " extend")
        self.assertIn("would drop", self.refuse(deck, "--set", "boundary.x_low=extend")[1])

    def test_what_is_no_deck(self):
        self.assertIn("the deck has no 'grid'", self.refuse("")[1])
        self.assertIn("must be a mapping", self.refuse("just words\n")[1])
        self.assertIn("No such file", self.command("run", "absent.yaml", status=2).stderr)
        self.assertIn("Is a directory", self.command("run", ".", status=2).stderr)
        (self.home / "latin.yaml").write_bytes(GOOD.encode() + b"# caf\xe9 noir\n")
        self.assertRegex(self.command("run", "latin.yaml", status=2).stderr, ":23:.*UTF-8")


if __name__ == "__main__":
    harness.main()
