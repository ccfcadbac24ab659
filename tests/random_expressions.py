"""Draws the expressions of random_decks.py."""

import math
from typing import NamedTuple

from deck_trees import AXES, COMPARISONS, REDUCTIONS, replaced


class Signature(NamedTuple):
    """How a definition is called."""

    arguments: list  # for each "axis", "offset" or a stagger
    results: list  # staggers


class Expressions:
    """Draws expressions of about unit size. `at` is the stagger of the points where one is evaluated."""

    def __init__(self, rng, deck, features):
        self.rng, self.deck = rng, deck
        self.axes = range(len(deck.cells))
        self.readable = {}  # name: stagger
        self.unread = set()
        self.uniform = [] if deck.adaptive else ["dt"]
        self.callable = {}  # name: Signature
        self.axis_names = list(AXES[: len(deck.cells)])  # what may be passed as an axis
        self.features = features
        self.reducing = False
        self.timed = False
        # A one-sided deck reads only upwind, so its halos differ from side to side.
        self.wind = [rng.choice((-1, 1)) for _ in self.axes] if rng.random() < 0.2 else None
        self.reach = rng.choice((1, 1, 2, 3))

    def chance(self, probability):
        return self.rng.random() < probability

    def number(self, low=0.1, high=0.9):
        return round(self.rng.uniform(low, high), 3)

    def signed(self):
        return self.number() if self.chance(0.6) else ("neg", self.number())

    def stagger(self):
        return tuple(int("stagger" in self.features and self.chance(0.4)) for _ in self.axes)

    def place(self):
        """Often on a wall, within half a cell of one, or on a point, where interpolation has its cases."""
        place = []
        for cells, spacing, origin in zip(self.deck.cells, self.deck.spacing, self.deck.origin, strict=True):
            inward = self.rng.choice(
                (0, self.number(0, 0.5), self.number(0, cells), self.rng.randint(0, 2 * cells) / 2)
            )
            place.append(round(origin + spacing * self.rng.choice((inward, cells - inward)), 9))
        return tuple(place)

    def coefficient(self):
        return self.rng.choice(self.uniform) if self.chance(0.3) else self.signed()

    def axis(self, prefix=""):
        return prefix + AXES[self.rng.choice(self.axes)]

    def whole_number(self):
        index = ("+", self.axis("i"), "step" if self.timed and self.chance(0.5) else self.axis("i"))
        return self.rng.choice(
            (
                self.axis("i"),
                ("mod", index, self.rng.randint(2, 4)),
                ("mod", index, ("neg", 3)),
                ("-", self.axis("n"), self.axis("i")),
                "step" if self.timed else 2,
            )
        )

    def wave(self):
        """Reads no field, and differs along every axis."""
        phase = ("*", self.number(1, 3), "t") if self.timed and self.chance(0.5) else self.number()
        for axis in self.axes:
            name = self.rng.choice(("", "", "i")) + AXES[axis]
            phase = (self.rng.choice("+-"), phase, ("*", self.number(), name))
        return (self.rng.choice(("sin", "cos")), phase)

    def given(self):
        if "point" in self.features and self.chance(0.3):
            return ("point", *self.place())
        kinds = [self.wave(), self.coefficient(), ("/", self.axis("i"), self.axis("n"))]
        kinds += [("*", 0.05, self.axis()), ("/", self.whole_number(), 16)]
        if self.timed:
            kinds += ["t", ("cos", ("*", self.number(), "step"))]
        return self.rng.choice(kinds)

    def offsets(self, halves):
        """In half cells, odd along the axes that `halves` marks."""
        offsets = []
        for axis, half in enumerate(halves):
            cells = self.rng.randint(1, self.reach) if self.chance(0.15 if half else 0.4) else 0
            offsets.append((2 * cells + half) * (self.wind[axis] if self.wind else self.rng.choice((-1, 1))))
        return tuple(offsets)

    def read(self, at, name=None):
        tree = name or self.rng.choice(list(self.readable))
        self.unread.discard(tree)
        return self.moved(tree, self.readable[tree], at)

    def moved(self, tree, stagger, at):
        halves = [a ^ b for a, b in zip(at, stagger, strict=True)]
        for axis in self.axes:
            if halves[axis] and not self.wind and self.chance(0.6):
                tree, halves[axis] = (self.rng.choice(("avg", "sdiff")), tree, axis, None), 0
        offsets = self.offsets(halves)
        return ("shift", tree, offsets) if any(halves) or (any(offsets) and self.chance(0.7)) else tree

    def stencil(self, at, depth):
        head = (
            "shift" if self.wind else self.rng.choice(("diff", "diff2", "laplace", "sdiff", "avg", "shift"))
        )
        axis = self.rng.choice(self.axes)
        half = head in ("sdiff", "avg") or (head == "shift" and self.chance(0.3))
        operand = self.value(replaced(at, axis, at[axis] ^ half), depth)
        if head == "shift":
            offsets = self.offsets([half and other == axis for other in self.axes])
            return ("shift", operand, offsets) if any(offsets) else operand
        order = self.rng.choice((2, 4, 6, 8)) if head != "avg" and self.chance(0.15) else None
        tree = (head, operand, axis, order)
        return ("*", self.number(0.05, 0.25), tree) if head in ("diff2", "laplace") else tree

    def condition(self, at, depth):
        if depth > 0 and self.chance(0.5):
            head = self.rng.choice(("and", "or", "not"))
            return (head, *(self.condition(at, depth - 1) for _ in range(1 if head == "not" else 2)))
        if self.chance(0.1):
            return self.whole_number()
        if self.chance(0.75) or "jumps" not in self.features:  # whole numbers can tie, which tells < from <=
            return (self.rng.choice(list(COMPARISONS)), self.whole_number(), self.rng.randint(0, 3))
        return (self.rng.choice(("<", "<=", ">", ">=")), self.value(at, depth - 1), self.signed())

    def function(self, a):
        """A smooth function of `a`, kept inside its domain."""
        choice = self.rng.choice
        if self.deck.tables and self.chance(0.5):
            return ("table", choice(list(self.deck.tables)), a)
        positive, small = ("+", self.number(1, 2), ("^", a, 2)), ("*", 0.8, ("tanh", a))
        return choice(
            (
                (choice(("sin", "cos", "tanh", "atan", "erf", "erfc", "abs")), a),
                (choice(("sqrt", "log", "log10")), positive),
                (choice(("asin", "acos", "tan", "sinh", "cosh", "exp")), small),
                ("^", positive, choice((("neg", 1), ("neg", 2), 0.5, ("neg", self.number())))),
                ("^", choice((a, small)), self.rng.randint(0, 4)),
                ("^", 2, ("neg", ("^", a, 2))),
                ("neg", ("^", small, 2)),
                ("atan2", a, positive),
            )
        )

    def jump(self, at, depth):
        a, edge = self.value(at, depth), self.signed()
        kind = self.rng.randrange(7 if "jumps" in self.features else 3)
        if kind < 2:
            return ("where", self.condition(at, depth + 1), a, self.value(at, depth))
        if kind == 2:
            return ("*", self.condition(at, depth + 1), a)
        if kind == 3:  # the side that is not chosen is NaN
            return ("where", (">", a, edge), ("*", ("-", a, edge), ("sqrt", ("-", a, edge))), self.signed())
        if kind == 4:
            return ("mod", ("+", a, edge), self.rng.choice((1.3, ("neg", 0.9))))
        return ("*", self.number(), (self.rng.choice(("floor", "ceil", "sign")), ("+", a, edge)))

    def arguments(self, signature, depth):
        draw = {
            "axis": lambda: self.rng.choice(self.axis_names),
            "offset": lambda: self.rng.choice((0, 1, 1, ("neg", 1), 2, ("-", "one", 2), "one")),
        }
        return [draw[kind]() if kind in draw else self.value(kind, depth) for kind in signature.arguments]

    def called(self, at, depth):
        name = self.rng.choice(list(self.callable))
        signature = self.callable[name]
        return self.moved(("call", name, 0, *self.arguments(signature, depth)), signature.results[0], at)

    def reduction(self, depth):
        head = self.rng.choice(REDUCTIONS)
        tree = (head, self.value(self.stagger(), depth))
        return ("/", tree, math.prod(self.deck.cells)) if head in ("sum", "integral") else tree

    def single(self, depth=1):
        """A value that does not vary with position."""
        first = self.reduction(depth) if self.reducing and self.chance(0.8) else self.rng.choice(self.uniform)
        second = self.rng.choice((self.coefficient(), "t", ("/", "step", 8))) if self.timed else self.signed()
        return self.rng.choice((first, self.function(first), (self.rng.choice("+-*"), first, second)))

    def criterion(self):
        """A condition on the whole state that holds now and then."""
        return (
            self.rng.choice("<>"),
            ("sin", ("*", self.number(3, 9), self.single())),
            self.number(-0.5, 0.5),
        )

    def use_temporaries(self, tree, at, names):
        """Adds reads of these temporaries, since one that nothing reads is an error."""
        for name in sorted(names):
            for _ in range(self.rng.randint(1, 3)):
                tree = (self.rng.choice("+-"), tree, ("*", self.number(0.1, 0.4), self.read(at, name)))
        return tree

    def value(self, at, depth):
        if depth <= 0:
            return self.read(at) if self.readable and self.chance(0.8) else self.given()

        def operand():
            return self.value(at, depth - self.rng.randint(1, 2))

        kinds = {
            lambda: (self.rng.choice("+-"), operand(), operand()): 5,
            lambda: ("*", operand(), operand()): 2,
            lambda: ("*", self.coefficient(), operand()): 2,
            lambda: ("/", operand(), self.near_one(operand)): 1,
            lambda: ("neg", operand()): 1,
            lambda: (self.rng.choice(("min", "max")), *(operand() for _ in range(self.rng.randint(2, 3)))): 1,
            lambda: self.function(operand()): 2,
            lambda: self.jump(at, depth - 2): 2,
            lambda: self.stencil(at, depth - 2): 6,
            lambda: self.called(at, depth - 2): 8 * bool(self.callable),
            lambda: ("*", self.reduction(depth - 2), operand()): 3 * self.reducing,
            lambda: self.function(self.coefficient()): 0.5,
        }
        return self.rng.choices(list(kinds), list(kinds.values()))[0]()

    def near_one(self, operand):
        if self.chance(0.3):
            return self.rng.choice((2, self.axis("d"), ("/", 5, 4), ("*", "pi", 0.3)))
        return ("+", 1, ("*", self.number(0.1, 0.3), ("sin", operand())))
