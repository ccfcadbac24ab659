"""What an expression means in one state, written from the manual alone and as plainly as possible.

Positions count half cells from the origin, so faces are even and centres odd. Expressions are evaluated on
a box: one range of positions for each axis. Whole numbers keep an integer type, which marks them as free
of rounding error.
"""

import functools
import itertools
import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from deck_trees import AXES, REDUCTIONS, STENCILS, replaced


class Rejected(Exception):
    """The deck is in error, or rounding decides its result."""


class BetweenPoints(Exception):
    """A read falls between a field's points."""


RELATIONS = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
CONTINUOUS = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.true_divide,
    "^": np.float_power,
    "neg": np.negative,
    "min": lambda *values: functools.reduce(np.minimum, values),
    "max": lambda *values: functools.reduce(np.maximum, values),
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
    **{name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log", "log10")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{name: getattr(np, "arc" + name[1:]) for name in ("asin", "acos", "atan", "atan2")},
}


@functools.cache
def weights(head, order):
    """{offset in half cells: weight} at unit spacing: derivatives of Lagrange's polynomials at 0."""
    offsets = range(1 - order, order, 2) if head == "sdiff" else range(-order, order + 1, 2)
    derivative = 2 if head == "diff2" else 1
    result = {}
    for offset in offsets:
        coefficients = [Fraction(1)]
        for other in set(offsets) - {offset}:
            root, gap = Fraction(other, 2), Fraction(offset - other, 2)
            pairs = zip([0, *coefficients], [*coefficients, 0], strict=True)
            coefficients = [(lower - root * same) / gap for lower, same in pairs]
        if coefficients[derivative]:
            result[offset] = float(coefficients[derivative] * math.factorial(derivative))
    return result


def whole(*values):
    return all(np.asarray(value).dtype.kind == "i" for value in values)


def shifted(box, offsets):
    return tuple(range(r.start + by, r.stop + by, 2) for r, by in zip(box, offsets, strict=True))


def shape(box):
    return tuple(map(len, box))


def along(box, axis):
    """A box's positions along one axis, as an array that broadcasts."""
    return np.array(box[axis]).reshape(replaced((1,) * len(box), axis, -1))


class Arithmetic:
    """Operators and functions. `rounding=np.float32` rounds each one, to show how far errors grow."""

    def __init__(self, precision, rounding):
        self.rounding = rounding
        self.margin = {"float32": 1e-4, "float64": 1e-9}[precision]

    def rounded(self, value):
        return value if whole(value) else np.asarray(value, self.rounding).astype(float)

    def require_apart(self, a, b):
        if not whole(a, b) and np.any(np.abs(a - b) <= self.margin * np.maximum(1, np.abs(a))):
            raise Rejected("rounding decides a discontinuous function")

    def truth(self, value):
        self.require_apart(value, 0)
        return np.not_equal(value, 0)

    def apply(self, head, *operands):
        a, b = operands[0], operands[1 % len(operands)]
        if head in CONTINUOUS:
            return CONTINUOUS[head](*operands)
        if head == "where":
            return np.where(self.truth(a), *operands[1:])
        if head == "mod":
            if not whole(a, b):
                self.require_apart(a / b, np.rint(a / b))
            return np.mod(a, b)
        if head in RELATIONS:
            self.require_apart(a, b)
            value = RELATIONS[head](a, b)
        elif head in ("floor", "ceil"):
            self.require_apart(a, np.rint(a).astype(int))
            value = getattr(np, head)(a)
        elif head == "sign":
            self.require_apart(a, 0)
            value = np.sign(a)
        else:
            a, b = self.truth(a), self.truth(b)
            value = {"and": a & b, "or": a | b, "not": ~a}[head]
        return np.asarray(value).astype(int)


class Grid:
    """Where a deck's points are."""

    def __init__(self, deck):
        self.deck = deck
        self.free_points = {name: self.not_held(name) for name in deck.fields}
        self.consulted = set()  # (field, wall) for each rule that answered a read

    def points(self, stagger):
        axes = zip(stagger, self.deck.cells, self.deck.periodic, strict=True)
        return tuple(range(1 - faces, 2 * cells + (not periodic), 2) for faces, cells, periodic in axes)

    def not_held(self, name):
        box, stagger = [], self.deck.fields[name].stagger
        for axis, points in enumerate(self.points(stagger)):
            on_walls = stagger[axis] and not self.deck.periodic[axis]
            low, high = (on_walls and self.deck.rule(name, axis, s)[0] == "value" for s in ("low", "high"))
            box.append(points[low : len(points) - high])
        return tuple(box)

    def exists(self, name, box):
        layer = self.deck.fields[name].layer
        inside = not layer
        for wall, depth in layer.items():
            axis = AXES.index(wall[0])
            low, high = along(box, axis), 2 * self.deck.cells[axis] - along(box, axis)
            inside = inside | ({"": np.minimum(low, high), "low": low, "high": high}[wall[2:]] <= 2 * depth)
        return inside

    def shares(self, axis, faces, coordinate):
        """{position: weight} of the one or two points around a place, which may lie beyond a wall."""
        place = 2 * (coordinate - self.deck.origin[axis]) / self.deck.spacing[axis]
        if abs(place - round(place)) < 1e-9:
            place = round(place)
        below = 2 * math.floor((place - 1 + faces) / 2) + 1 - faces
        return {h: 1 - abs(place - h) / 2 for h in (below, below + 2) if abs(place - h) < 2}

    def point(self, place, box):
        stagger = [1 - positions.start % 2 for positions in box]
        product = 1.0
        for axis, points in enumerate(self.points(stagger)):
            positions, weight = along(box, axis), 0.0
            for h, share in self.shares(axis, stagger[axis], place[axis]).items():
                if self.deck.periodic[axis]:
                    weight += share * ((positions - h) % (2 * self.deck.cells[axis]) == 0)
                else:
                    weight += share * (positions == min(max(h, points[0]), points[-1]))
            product = product * weight
        return product

    def volumes(self, box):
        product = math.prod(self.deck.spacing)
        for axis, cells in enumerate(self.deck.cells):
            on_wall = np.isin(along(box, axis), () if self.deck.periodic[axis] else (0, 2 * cells))
            product = product * np.where(on_wall, 0.5, 1)
        return product


class Clock(NamedTuple):
    step: int
    t: float
    dt: float


class State:
    """Scalars, and fields on their free points, at one moment. It never changes."""

    def __init__(self, grid, arithmetic, clock, values):
        self.grid, self.arithmetic, self.clock, self.values = grid, arithmetic, clock, values
        self.readers = {name: Reader(self, name) for name in grid.deck.fields}
        self.scope = Scope(self, {})

    def updated(self, values):
        return State(self.grid, self.arithmetic, self.clock, {**self.values, **values})

    def at(self, clock):
        return State(self.grid, self.arithmetic, clock, self.values)


class Scope:
    """What names mean at one statement. It never changes, so a temporary can be evaluated in it later."""

    def __init__(self, state, names):
        self.state, self.grid, self.deck = state, state.grid, state.grid.deck
        self.names = names  # of temporaries, arguments and locals: (scope, expression)
        self.evaluate = functools.cache(self.compute)
        self.reduce = functools.cache(self.reduction)

    def bind(self, trees):
        return Scope(self.state, self.names | {name: (self, tree) for name, tree in trees.items()})

    def number(self, tree):
        """The value of what does not vary with position."""
        return self.evaluate(tree, (range(1, 2, 2),) * len(self.deck.cells)).item()

    def compute(self, tree, box):
        if isinstance(tree, str):
            tree = self.named(tree, box)
        elif isinstance(tree, tuple):
            tree = self.operation(box, *tree)
        return self.state.arithmetic.rounded(np.asarray(tree))

    def operation(self, box, head, *operands):
        if head == "shift":
            return self.evaluate(operands[0], shifted(box, operands[1]))
        if head == "slide":
            operand, axis, sign, cells = operands
            halves = round(2 * self.number(cells)) * {"+": 1, "-": -1}[sign]
            return self.evaluate(operand, shifted(box, replaced((0,) * len(box), self.axis(axis), halves)))
        if head == "laplace":
            return sum(self.stencil("diff2", operands[0], axis, operands[2], box) for axis in range(len(box)))
        if head in STENCILS:
            return self.stencil(head, operands[0], self.axis(operands[1]), operands[2], box)
        if head in REDUCTIONS:
            return self.reduce(head, operands[0])
        if head == "call":
            return self.call(box, *operands)
        if head == "point":
            return self.grid.point(operands, box)
        if head == "table":
            return np.interp(self.evaluate(operands[1], box), *np.transpose(self.deck.tables[operands[0]]))
        return self.state.arithmetic.apply(head, *(self.evaluate(operand, box) for operand in operands))

    def axis(self, name):
        if name in self.names:
            scope, tree = self.names[name]
            return scope.axis(tree)
        return AXES.index(name) if isinstance(name, str) else name

    def named(self, name, box):
        deck = self.deck
        if name in self.names:
            scope, tree = self.names[name]
            return scope.evaluate(tree, box)
        if name in deck.fields:
            return self.state.readers[name](box)
        if name in deck.scalars:
            return self.state.values[name]
        if name in deck.parameters:
            return self.state.scope.evaluate(deck.parameters[name], box)
        if name in Clock._fields:
            return getattr(self.state.clock, name)
        if name == "pi":
            return math.pi
        axis = AXES.index(name[-1])
        cells, spacing, positions = deck.cells[axis], deck.spacing[axis], along(box, axis)
        if deck.periodic[axis]:
            positions %= 2 * cells
        coordinates = deck.origin[axis] + positions / 2 * spacing
        return {"": coordinates, "i": positions // 2, "d": spacing, "n": cells}[name[:-1]]

    def call(self, box, name, result, *arguments):
        definition = self.deck.definitions[name]
        pairs = zip(definition.arguments, arguments, strict=True)
        scope = Scope(self.state, {argument: (self, tree) for argument, tree in pairs})
        for statement in definition.statements:
            scope = scope.bind(assignments(statement))
        return scope.evaluate(definition.results[result], box)

    def falls_on(self, tree):
        """The one stagger at which `tree` can be read. Centres come first, for what reads no field."""
        for stagger in itertools.product((0, 1), repeat=len(self.deck.cells)):
            try:
                self.evaluate(tree, tuple(points[1:2] or points for points in self.grid.points(stagger)))
            except BetweenPoints:
                continue
            return stagger
        raise BetweenPoints(tree)

    def reduction(self, head, tree):
        box = self.grid.points(self.falls_on(tree))
        values = np.broadcast_to(self.evaluate(tree, box), shape(box)).astype(float)
        if head == "integral":
            return np.sum(values * self.grid.volumes(box))
        return {"sum": np.sum, "mean": np.mean, "minimum": np.min, "maximum": np.max}[head](values)

    def stencil(self, head, operand, axis, order, box):
        terms = {-1: 0.5, 1: 0.5} if head == "avg" else weights(head, order or self.deck.order)
        total = sum(
            weight * self.evaluate(operand, shifted(box, replaced((0,) * len(box), axis, offset)))
            for offset, weight in terms.items()
        )
        return total / self.deck.spacing[axis] ** {"avg": 0, "diff2": 2}.get(head, 1)


def assignments(statement):
    """{target: expression}, with `+=` and its kin spelt out."""
    pairs = zip(statement.targets, statement.values, strict=True)
    if statement.operator in ("=", "rate"):
        return dict(pairs)
    return {name: (statement.operator[0], name, tree) for name, tree in pairs}


class Reader:
    """One field of a state, as a function of a box that may reach beyond the walls."""

    def __init__(self, state, name):
        self.state, self.grid, self.deck, self.name = state, state.grid, state.grid.deck, name
        self.stagger = self.deck.fields[name].stagger
        self.free = self.grid.free_points[name]
        self.read = functools.cache(self.compute)

    def __call__(self, box):
        if any(positions.start % 2 == stagger for positions, stagger in zip(box, self.stagger, strict=True)):
            raise BetweenPoints(self.name)
        return self.read(box, len(box) - 1)

    def compute(self, box, axis):
        """Answers for the walls of `axis`, from the results of those of the earlier axes."""
        if axis < 0:
            indices = [
                [free.index(h % (2 * cells) if periodic else h) for h in positions]
                for positions, free, cells, periodic in zip(
                    box, self.free, self.deck.cells, self.deck.periodic, strict=True
                )
            ]
            return self.state.values[self.name][np.ix_(*indices)]
        if self.deck.periodic[axis]:
            return self.read(box, axis - 1)
        slabs = []
        for inside, group in itertools.groupby(box[axis], self.free[axis].__contains__):
            positions = list(group)
            if inside:
                part = range(positions[0], positions[-1] + 1, 2)
                slabs.append(self.read(replaced(box, axis, part), axis - 1))
            else:
                slabs += [self.by_rule(box, axis, position) for position in positions]
        return np.concatenate(slabs, axis)

    def by_rule(self, box, axis, position):
        def slab(h):
            return replaced(box, axis, range(h, h + 1, 2))

        def e(h):
            offsets = replaced((0,) * len(box), axis, mirror - h)
            names = {name: ("shift", name, offsets) for name in self.deck.fields} | {"distance": distance}
            value = self.state.scope.bind(names).evaluate(expression, slab(h))
            return np.broadcast_to(value, shape(slab(h))).astype(float)

        end = 2 * self.deck.cells[axis]
        side, wall = ("low", 0) if position <= 0 else ("high", end)
        mirror = 2 * wall - position
        distance = abs(mirror - position) / 2 * self.deck.spacing[axis]
        kind, expression = self.deck.rule(self.name, axis, side)
        self.grid.consulted.add((self.name, f"{AXES[axis]}_{side}"))
        if kind is None or not 0 <= mirror <= end:
            raise Rejected(f"nothing answers a read of {self.name} beyond a wall")
        if kind == "extend":
            points = self.grid.points(self.stagger)[axis]
            return self.read(slab(points[0 if side == "low" else -1]), axis)
        if kind == "outside":
            return e(position)
        if kind == "gradient":
            return self.read(slab(mirror), axis) + e(wall) * distance
        return e(wall) if position == wall else 2 * e(wall) - self.read(slab(mirror), axis)
