"""Draws valid decks, as trees for interpreter.py and as YAML. `random_decks.py SEED` prints one."""

import copy
import itertools
import random
import sys
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from deck_printer import Printer
from deck_trees import AXES, Deck, Definition, Field, Kernel, Probe, Statement
from interpreter import INTEGRATORS, Run, error
from interpreter_expressions import Rejected
from random_expressions import Expressions, Signature

# No deck is kept whose error, when every operation is rounded to float32, is above this.
FLOAT32_ERROR = 5e-6

SIZES = {
    1: (5, 7, 13, 31, 67, 131),
    2: (2, 3, 5, 7, 8, 11, 12, 13, 19, 37),
    3: (2, 3, 4, 5, 6, 7, 11, 12, 13),
}
FIELD_NAMES = ("u", "v", "p", "rho", "mean", "no")
TEMPORARIES = ("flux", "w", "s2")

# A layer saves storage only in multiples of 8 cells along x.
LAYERED_SIZES = (17, 19, 24, 26, 29)

# The share of the decks that use each feature.
FEATURES = {
    "stagger": 0.6,
    "jumps": 0.7,
    "tally": 0.4,
    "define": 0.45,
    "equations": 0.45,
    "scalars": 0.5,
    "point": 0.3,
    "tables": 0.3,
    "layer": 0.35,
    "coupled walls": 0.45,
    "until": 0.25,
    "history": 0.5,
    "probes": 0.5,
}
# Steps that hold one of these are not fused, so only half of the decks may have them.
UNFUSED_FEATURES = {"reductions": 0.7, "repeat": 0.6, "adaptive": 0.45}


def draw_features(rng):
    shares = FEATURES | (UNFUSED_FEATURES if rng.random() < 0.55 else {})
    return {name for name, share in shares.items() if rng.random() < share}


def draw_outline(rng, features):
    """What stays when a deck is drawn again, so that rejection favours no kind of grid."""
    axes = range(rng.choice((1, 2, 2, 2, 3, 3)))
    order = rng.choice((2, 2, 2, 4, 4, 6, 8))
    periodic = [rng.random() < 0.35 for _ in axes]
    least = [5 if axis == axes[-1] else 2 if periodic[axis] else order // 2 + 1 for axis in axes]
    cells = [rng.choice([n for n in SIZES[len(axes)] if n >= low]) for low in least]
    if "layer" in features and (all(periodic) or rng.random() < 0.7):
        periodic[0], cells[0] = False, rng.choice(LAYERED_SIZES)
    spacing = tuple(rng.choice((0.7, 0.9, 1.0, 1.25, 1.6)) for _ in axes)
    return Deck(
        precision=rng.choice(("float64", "float64", "float32")),
        cells=tuple(cells),
        spacing=spacing if rng.random() < 0.7 else (spacing[0],) * len(axes),
        origin=tuple(rng.choice((0.0, 0.0, -2.3, 0.4)) for _ in axes),
        periodic=tuple(periodic),
        order=order,
        dt=rng.choice((0.05, 0.1, 0.125, 0.3)),
        steps=rng.randint(3, 7),
        integrator=rng.choice((*INTEGRATORS, None)) if "equations" in features else None,
    )


class Generator(Expressions):
    """Fills an outline. `depth` bounds the size of its statements."""

    def __init__(self, rng, outline, features, depth):
        deck, self.dt, self.depth = copy.deepcopy(outline), outline.dt, depth
        if "adaptive" in features:
            deck.dt = ("*", self.dt, ("+", 0.9, ("*", 0.3, ("sin", rng.choice(("t", "step"))))))
        super().__init__(rng, deck, features)
        self.pairs = {}  # name: Signature, of the definitions with two results

    def draw(self):
        self.draw_parameters()
        if "tables" in self.features:
            self.draw_tables()
        if "define" in self.features:
            self.draw_early_definitions()
        evolving = self.draw_state()[self.chance(0.5) :]
        self.timed = True
        # Neither the walls nor an adaptive dt may read that dt, as it is computed from them.
        before_dt = self.inner()
        self.draw_time()
        self.uniform += ["dt"] * self.deck.adaptive
        self.reducing = "reductions" in self.features
        if "define" in self.features:
            self.draw_definitions()
        self.inner(reducing=True).draw_results()
        if "equations" in self.features:
            self.inner().draw_equations(evolving)
        if "equations" not in self.features or "repeat" in self.features or self.chance(0.6):
            self.draw_kernels(evolving)
        before_dt.draw_boundaries()
        return self.deck

    def inner(self, **changes):
        """A generator for the same deck, whose new names this one never sees."""
        inner = copy.copy(self)
        for name in ("readable", "unread", "uniform", "callable", "axis_names"):
            setattr(inner, name, copy.copy(getattr(self, name)))
        vars(inner).update(changes)
        return inner

    def draw_parameters(self):
        self.deck.parameters.update(
            k=self.number(),
            alpha=("*", self.signed(), self.axis("d")),
            beta=(
                "+",
                ("-", ("/", "k", self.axis("n")), ("^", "alpha", 2)),
                0.1 if self.deck.adaptive else "dt",
            ),
            one=1,
        )
        self.uniform += self.deck.parameters

    def draw_tables(self):
        for name in ("curve", "gain")[: self.rng.randint(1, 2)]:
            knots = sorted(self.rng.sample(range(-4, 5), self.rng.randint(2, 6)))
            self.deck.tables[name] = [(knot * 3 / 10, self.number(-0.5, 0.5)) for knot in knots]

    def draw_layer(self):
        layer = {}
        while not layer:
            for axis in self.axes:
                if not self.deck.periodic[axis] and self.chance(0.6):
                    for side in self.rng.choice(([""], [""], ["_low"], ["_high"], ["_low", "_high"])):
                        layer[AXES[axis] + side] = min(
                            self.rng.choice((1, 2, 3, 4, 7, 8)), self.deck.cells[axis] // 2
                        )
        return layer

    def draw_state(self):
        """Returns the names of the fields."""
        names = self.rng.sample(FIELD_NAMES, self.rng.randint(2, 5))
        if "scalars" in self.features:
            self.deck.scalars["q"] = self.single()
            self.uniform += ["q"] * 2
        for name in names:
            self.reducing = self.chance(0.2)
            at = self.stagger()
            initial = ("+", self.wave(), ("*", self.number(), self.value(at, self.rng.randint(0, 2))))
            self.deck.fields[name] = Field(at, self.rng.choices((initial, self.signed(), 0), (8, 1, 1))[0])
            if "layer" in self.features and (name == names[1] or self.chance(0.3)):
                self.deck.fields[name].layer = self.draw_layer()
            self.readable[name] = at
        self.reducing = True
        if "scalars" in self.features and self.chance(0.7):
            self.deck.scalars["level"] = self.single()
            self.uniform += ["level"] * 2
        self.reducing = False
        return names

    def draw_time(self):
        deck = self.deck
        if deck.adaptive and self.chance(0.85):
            measure = self.rng.choice((self.inner(reducing=True).reduction(1), *list(deck.scalars)[:1]))
            deck.dt = ("/", self.dt, ("+", 1, ("*", 0.4, ("tanh", measure))))
        if self.chance(0.75 if deck.adaptive else 0.5):
            short = self.number() if deck.adaptive else self.rng.choice((0, 0.5))
            deck.end = round((deck.steps - short) * self.dt, 9)
            deck.steps = self.rng.choice((None, None, deck.steps + 1))

    def draw_early_definitions(self):
        """Those that name no field, so that initial values and wall rules can use them too."""
        at, sign = self.stagger(), self.rng.choice("+-")
        if self.chance(0.5):  # its arguments hide an axis and a parameter
            slope = ("-", ("slide", "f", "x", sign, "k"), ("*", ("cos", "x"), ("diff", "f", "x", None)))
            self.deck.definitions["slope"] = Definition(["f", "x", "k"], [], [("*", "beta", slope)])
            self.callable["slope"] = Signature([at, "axis", "offset"], [at])
        self.deck.definitions["ripple"] = Definition(["u"], [], [("*", self.wave(), self.function("u"))])

    def draw_definitions(self):
        for name in ("force", "both", "drive")[: self.rng.randint(1, 3)]:
            self.deck.definitions[name], signature = self.inner().definition(1 + (name == "both"))
            (self.pairs if name == "both" else self.callable)[name] = signature

    def hide(self, name, at):
        self.uniform = [other for other in self.uniform if other != name]
        self.readable[name] = at
        self.unread.add(name)

    def definition(self, results):
        names = self.rng.sample(("a", "b", "alpha", *TEMPORARIES, *self.deck.fields, *self.deck.scalars), 4)
        arguments = {name: self.stagger() for name in names[: self.rng.randint(0, 2)]}
        for name, at in arguments.items():
            self.hide(name, at)
        directed = self.chance(0.4)
        if directed:
            arguments |= {"along": "axis", "by": "offset"}
            self.axis_names += ["along"] * 3
        statements = []
        for name in names[2 : 2 + self.rng.randint(results - 1, 2)]:
            # Whether a local's first value may read the name that it hides is left open by the manual.
            self.readable.pop(name, None)
            self.uniform = [other for other in self.uniform if other != name]
            at = self.stagger()
            statements.append(Statement([name], "=", [self.value(at, 1)]))
            self.hide(name, at)
        staggers = [self.stagger() for _ in range(results)]
        trees = [self.value(at, 1) for at in staggers]
        if directed:
            slid = ("slide", self.read(staggers[0]), "along", self.rng.choice("+-"), "by")
            if self.chance(0.5):
                slid = ("-", slid, ("avg", ("sdiff", self.read(staggers[0]), "along", 2), "along", None))
            trees[0] = ("+", trees[0], ("*", ("sin", "along"), slid))
        trees[-1] = self.use_temporaries(trees[-1], staggers[-1], self.unread)
        return Definition(list(arguments), statements, trees), Signature(list(arguments.values()), staggers)

    def update(self, name, flush=()):
        at = self.readable[name]
        tree = self.value(at, self.rng.randint(1, self.depth))
        return self.use_temporaries(tree, at, self.unread if self.chance(0.3) else self.unread & set(flush))

    def field_statement(self, name, flush=()):
        operator, tree = self.rng.choice(("=", "=", "+=", "+=", "-=", "*=", "/=")), self.update(name, flush)
        if operator in ("*=", "/="):
            tree = ("+", 1, ("*", self.number(0.1, 0.3), ("sin", tree)))
        elif operator == "=":
            own = self.read(self.readable[name], name) if self.chance(0.7) else self.given()
            tree = ("+", ("*", self.number(0.3, 0.7), own), ("*", self.number(0.2, 0.5), tree))
        else:
            tree = ("*", self.rng.choice(("dt", self.number(0.1, 0.3))), tree)
        return Statement([name], operator, [tree])

    def copy(self, target, source):
        alike = self.readable[target] == self.readable[source]
        return source if alike and self.chance(0.85) else self.read(self.readable[target], source)

    def pair_statement(self, evolving):
        a = self.rng.choice(evolving)
        b = self.rng.choice([name for name in self.deck.fields if name != a])
        if b not in evolving or self.chance(0.3):
            return Statement([a], "=", [self.copy(a, b)])
        first = self.copy(a, b) if self.chance(0.4) else ("*", 0.5, self.update(a))
        second = self.copy(b, a) if self.chance(0.7) else ("*", 0.5, self.update(b))
        return Statement([a, b], "=", [first, second])

    def temporary_statement(self, evolving):
        name = self.rng.choice(TEMPORARIES)
        operator = self.rng.choice(("=", "=", "+=", "-=", "*=")) if name in self.readable else "="
        at = self.stagger() if operator == "=" else self.readable[name]
        tree = self.single() if self.chance(0.15) else self.value(at, self.rng.randint(0, self.depth))
        statement = Statement([name], operator, [self.use_temporaries(tree, at, self.unread & {name})])
        if operator == "=" and evolving and self.chance(0.2):
            other = self.rng.choice(evolving)
            statement.targets.append(other)
            statement.values.append(("*", 0.5, self.update(other)))
        self.readable[name] = at
        self.unread.add(name)
        return statement

    def tally_statement(self):
        """Many functions and conditions, in a field of their own so that nothing overwrites them."""
        at = self.stagger()
        tree = self.jump(at, 0)
        for _ in range(4):
            term = ("*", self.condition(at, 2), self.function(self.value(at, 0)))
            tree = (self.rng.choice("+-"), tree, term)
        self.deck.fields["tally"] = Field(at)
        return Statement(["tally"], "+=", [("*", "dt", tree)])

    def scalar_statement(self, name, evolving):
        operator, tree = self.rng.choice(("=", "+=", "-=")), ("*", self.number(0.2, 0.6), self.single())
        if operator == "=" and self.chance(0.6):  # the field must see the scalar's old value
            other = self.rng.choice(evolving)
            return Statement([name, other], "=", [tree, ("*", ("cos", name), self.update(other))])
        return Statement([name], operator, [tree])

    def unpacking_statement(self, evolving):
        name, signature = self.rng.choice(list(self.pairs.items()))
        arguments = self.arguments(signature, 0)
        targets = []
        for at, temporary in zip(signature.results, ("left", "right"), strict=True):
            fields = [name for name in evolving if self.readable[name] == at and name not in targets]
            targets.append(self.rng.choice(fields) if fields and self.chance(0.3) else temporary)
        self.readable.update(zip(targets, signature.results, strict=True))
        self.unread |= set(targets) - set(evolving)
        return Statement(targets, "=", [("call", name, result, *arguments) for result in range(2)])

    def statement(self, evolving):
        scalars = list(self.deck.scalars)
        kinds = {
            lambda: self.temporary_statement(evolving): 8,
            lambda: self.pair_statement(evolving): 5,
            lambda: self.field_statement(self.rng.choice(evolving)): 7,
            lambda: self.scalar_statement(self.rng.choice(scalars), evolving): 6 * bool(scalars),
            lambda: self.unpacking_statement(evolving): 9
            * (bool(self.pairs) and not self.unread & {"left", "right"}),
        }
        return self.rng.choices(list(kinds), list(kinds.values()))[0]()

    def draw_equations(self, evolving):
        advanced = self.rng.sample(evolving, self.rng.randint(1, min(3, len(evolving))))
        others = [name for name in evolving if name not in advanced]
        scalars = [name for name in self.deck.scalars if self.chance(0.5)]
        statements = self.deck.equations
        for name in self.deck.scalars:
            if name not in scalars and self.chance(0.4):
                statements.append(Statement([name], "=", [("*", 0.5, self.single())]))
        for name in scalars + advanced:
            if self.chance(0.5):
                statements.append(self.temporary_statement([]))
            if others and self.chance(0.5):
                other = others.pop()
                statements.append(Statement([other], "=", [("*", 0.5, self.update(other))]))
            if name in scalars:
                tree = self.single()
            else:
                tree = self.update(name, self.unread if name == advanced[-1] else ())
            statements.append(Statement([name], "rate", [("*", self.number(0.3, 0.9), tree)]))

    def repeat(self, evolving):
        inner = self.inner()
        statements = [inner.statement(evolving) for _ in range(self.rng.randint(0, 3))]
        kernel = Kernel(statements, self.rng.randint(1, 4))
        if self.chance(0.6):
            inner.reducing = True
            kernel.until, inner.reducing = inner.criterion(), self.reducing
            kernel.repeat += 1
            kernel.check_every = self.rng.choice((None, 1, 2, 3))
            kernel.unconverged = "continue"
        made = {name for statement in statements for name in statement.targets}
        statements.append(inner.field_statement(self.rng.choice(evolving), made))
        if kernel.until and self.deck.scalars and self.chance(0.5):  # a count makes sure that it converges
            self.deck.scalars["rounds"] = 0
            statements.append(Statement(["rounds"], "+=", [1]))
            enough = (">", ("mod", ("+", "rounds", 0.5), 2), 1)
            kernel.until, kernel.unconverged = ("or", kernel.until, enough), None
        self.unread &= inner.unread
        return kernel

    def draw_kernels(self, evolving):
        # Short decks matter too: they are the ones whose steps can be fused on a small grid.
        count = self.rng.choice((0, 1, 2) if self.deck.equations else (1, 2, 4, 6))
        repeats = (
            {self.rng.randint(count // 2, count), self.rng.randint(0, 3 * count + 2)}
            if "repeat" in self.features
            else ()
        )
        items = []
        for number in range(count + 1):
            if number in repeats:
                items.append(self.repeat(evolving))
            if number < count:
                items.append(self.statement(evolving))
        items.append(self.field_statement(self.rng.choice(evolving), self.unread))
        if self.chance(0.3):
            items.append(self.pair_statement(evolving))
        if "tally" in self.features:
            items.append(self.tally_statement())
        kernels = self.deck.kernels
        for item in items:
            if isinstance(item, Kernel):
                kernels.append(item)
            elif kernels and kernels[-1].repeat is None and self.chance(0.5):
                kernels[-1].statements.append(item)
            else:
                kernels.append(Kernel([item]))

    def cadence(self):
        interval = round(self.dt * self.rng.choice((0.6, 1.7, 2, 2.5, 3)), 9)
        return self.rng.choice(({}, {"every": self.rng.randint(2, 5)}, {"interval": interval}))

    def probe(self):
        of = (
            self.value(self.stagger(), self.rng.randint(1, 2))
            if self.chance(0.5)
            else self.rng.choice(list(self.readable))
        )
        if self.chance(0.3):
            places = np.linspace(self.place(), self.place(), self.rng.randint(2, 5)).tolist()
            return Probe(of, places, True, self.cadence())
        return Probe(of, [self.place() for _ in range(self.rng.randint(1, 5))], False, self.cadence())

    def draw_results(self):
        deck = self.deck
        if "until" in self.features:
            deck.until, deck.check_every = self.criterion(), self.rng.choice((None, 2, 2, 3))
        if "history" in self.features:
            deck.history = {name: self.single() for name in ("mass", "peak", "e2")[: self.rng.randint(1, 3)]}
            deck.history |= {"taken": "dt"} if deck.adaptive else {}
            # Chance alone seldom integrates over points that lie on a wall.
            staggered = max(self.readable, key=lambda name: sum(self.readable[name]))
            deck.history["content"] = ("integral", ("*", 0.1, ("abs", staggered)))
            deck.history_cadence = self.cadence()
        if "probes" in self.features:
            # A probe may hold no reduction, not even through a definition.
            self.reducing, self.callable = False, {} if "reductions" in self.features else self.callable
            deck.probes = {name: self.probe() for name in ("gauge", "array")[: self.rng.randint(1, 2)]}

    def rule(self, readable=()):
        kind = self.rng.choice(("value", "value", "gradient", "extend", "outside"))
        if kind == "extend":
            return kind, None
        tree = self.rng.choice((0, self.signed(), self.given(), self.wave(), self.wave()))
        if "coupled walls" in self.features:
            if self.deck.scalars and self.chance(0.4):
                tree = ("+", tree, self.rng.choice(list(self.deck.scalars)[:2]))
            if kind != "value" and readable and self.chance(0.8):
                tree = (
                    "-",
                    tree,
                    ("*", self.rng.choice(readable), self.rng.choice((0.6, self.wave(), *readable))),
                )
        if "define" in self.features and self.chance(0.3):
            tree = ("call", "ripple", 0, tree)
        if kind != "value" and self.chance(0.3):
            tree = ("/", ("+", tree, self.number()), ("+", 1, "distance"))
        return kind, ("*", 0.3, tree) if kind == "gradient" and tree else tree

    def rules(self, density, readable=()):
        keys = ["all"] + [AXES[axis] + side for axis in self.axes for side in ("", "_low", "_high")]
        return {key: self.rule(readable) for key in keys if self.chance(density)}

    def draw_boundaries(self):
        deck = self.deck
        self.features = self.features - {"point"}
        deck.boundary.update(
            self.rules(
                self.rng.choice((0, 0.3, 0.6)), () if "stagger" in self.features else list(self.readable)
            )
        )
        for name, field in deck.fields.items():
            alike = [other for other, at in self.readable.items() if at == field.stagger]
            if field.layer:
                # The manual leaves open what a rule gives where the field does not exist, unless that is 0.
                kind = self.rng.choice(("value", "gradient", "extend", "outside"))
                field.boundary = {"all": (kind, 0)} | {
                    wall: self.rule(alike) for wall in field.layer if self.chance(0.6)
                }
            elif self.chance(0.2):
                field.boundary = {"all": self.rule(alike)}
            else:
                field.boundary = self.rules(self.rng.choice((0, 0.3)), alike)
            for axis, side in itertools.product(self.axes, ("low", "high")):
                if not deck.periodic[axis] and deck.rule(name, axis, side)[0] is None:
                    field.boundary[f"{AXES[axis]}_{side}"] = self.rule(alike)


def drop_idle_rules(deck):
    """Leaves open the walls that nothing reads beyond, where halostep must not ask for a rule."""
    run = Run(replace(deck, steps=1))
    run.solve()
    for name, field in deck.fields.items():
        idle = [key for key in field.boundary if "_" in key and (name, key) not in run.grid.consulted]
        for key in idle:
            del field.boundary[key]


class Drawn(NamedTuple):
    text: str
    deck: Deck
    steps: int  # that it takes
    results: dict  # as Run.solve gives them


def draw(seed):
    rng = random.Random(seed)
    features = draw_features(rng)
    outline = draw_outline(rng, features)
    for attempt in itertools.count():
        if attempt == 4:  # on a large grid nearly every jump has a point that rounding decides
            features -= {"jumps"}
        deck = Generator(rng, outline, features, depth=3 if attempt < 4 else 2).draw()
        try:
            drop_idle_rules(deck)
            run = Run(deck)
            exact, rounded = run.solve(), Run(deck, np.float32).solve()
        except Rejected:
            continue
        # A restart needs a step on either side of it.
        if run.steps > 1 and all(
            rounded[name].shape == values.shape and error(rounded[name], values) < FLOAT32_ERROR
            for name, values in exact.items()
        ):
            return Drawn(Printer(rng).deck(deck), deck, run.steps, exact)


if __name__ == "__main__":
    print(draw(int(sys.argv[1])).text, end="")
