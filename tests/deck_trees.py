"""A deck as data: what random_decks.py draws, deck_printer.py writes and interpreter.py runs.

An expression is a number, a name, or a tuple `(head, *operands)`. The head is an operator, "neg", a
function, a reduction, or one of these:

    a stencil   e, axis (a number, or an argument's name), order or None
    "shift"     e, offsets in half cells
    "slide"     e, axis (an argument's name), "+" or "-", a constant expression in cells
    "call"      a definition's name, which of its results, *arguments
    "table"     a table's name, e
"""

from dataclasses import dataclass, field

AXES = "xyz"
STENCILS = ("diff", "diff2", "laplace", "sdiff", "avg")
REDUCTIONS = ("sum", "mean", "integral", "minimum", "maximum")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


@dataclass
class Field:
    stagger: tuple  # 1 or 0 for each axis
    initial: object = 0
    boundary: dict = field(default_factory=dict)  # "all", "x", "x_low", ...: (kind, expression)
    layer: dict = field(default_factory=dict)  # "x", "x_low", ...: depth


@dataclass
class Statement:
    targets: list
    operator: str  # or "rate"
    values: list  # one for each target


@dataclass
class Definition:
    arguments: list
    statements: list
    results: list


@dataclass
class Kernel:
    statements: list
    repeat: int | None = None
    until: object = None
    check_every: int | None = None
    unconverged: str | None = None


@dataclass
class Probe:
    of: object
    places: list
    line: bool  # the places are evenly spaced, and written as a line
    cadence: dict  # "every" or "interval", or nothing


@dataclass
class Deck:
    precision: str
    cells: tuple
    spacing: tuple
    origin: tuple
    periodic: tuple  # a truth value for each axis
    order: int
    dt: object  # a number, or an expression where it is adaptive
    steps: int | None = None
    end: float | None = None
    until: object = None
    check_every: int | None = None
    integrator: str | None = None
    parameters: dict = field(default_factory=dict)
    fields: dict = field(default_factory=dict)
    scalars: dict = field(default_factory=dict)
    boundary: dict = field(default_factory=dict)
    definitions: dict = field(default_factory=dict)
    tables: dict = field(default_factory=dict)  # name: [(s, value), ...]
    equations: list = field(default_factory=list)
    kernels: list = field(default_factory=list)
    history: dict = field(default_factory=dict)
    history_cadence: dict = field(default_factory=dict)
    probes: dict = field(default_factory=dict)

    @property
    def adaptive(self):
        return isinstance(self.dt, tuple)

    def rule(self, name, axis, side):
        """(kind, expression) at one wall of a field, or (None, None)."""
        statements = self.equations + [s for kernel in self.kernels for s in kernel.statements]
        assigned = any(name in statement.targets for statement in statements)
        for rules in (self.fields[name].boundary, self.boundary if assigned else {"all": ("extend", None)}):
            for key in (f"{AXES[axis]}_{side}", AXES[axis], "all"):
                if key in rules:
                    return rules[key]
        return None, None


def replaced(items, axis, item):
    return (*items[:axis], item, *items[axis + 1 :])
