"""A workload as the CUDA that a careful person writes: a kernel for each marked group of arrays, a
thread for each cell, and sizes that are known when it is compiled."""

from __future__ import annotations

from dataclasses import dataclass

from workloads import Arrays, Ops, Workload


@dataclass(frozen=True)
class Code:
    """An expression as text, with the numbers of the arrays that it reads."""

    text: str
    reads: frozenset[int] = frozenset()

    def __add__(self, other: Code | float) -> Code:
        return combine("({} + {})", self, other)

    def __sub__(self, other: Code | float) -> Code:
        return combine("({} - {})", self, other)

    def __rsub__(self, other: float) -> Code:
        return combine("({} - {})", other, self)

    def __mul__(self, other: Code | float) -> Code:
        return combine("({} * {})", self, other)

    def __rmul__(self, other: float) -> Code:
        return combine("({} * {})", other, self)

    def __rtruediv__(self, other: float) -> Code:
        return combine("({} / {})", other, self)


def combine(pattern: str, *operands: Code | float) -> Code:
    codes = [x if isinstance(x, Code) else Code(f"real({x!r})") for x in operands]
    return Code(pattern.format(*(c.text for c in codes)), frozenset().union(*(c.reads for c in codes)))


class Program:
    """One step. Its arrays are numbered, and the workload's own come first."""

    def __init__(self, work: Workload) -> None:
        self.work = work
        self.kernels: list[tuple[str, list[int]]] = []  # the source, and the arrays that it takes
        self.array_count = 0
        # In 2D, y takes the place of z.
        self.size = (work.shape[-1], work.shape[1] if len(work.shape) == 3 else 1, work.shape[0])
        evolving, constant = ([self.new_array() for _ in range(count)] for count in work.counts)
        ops = Ops(
            self.shift,
            self.kernel,
            lambda a: combine("sqrt({})", a),
            lambda a: combine("fabs({})", a),
            lambda a, b: combine("fmax({}, {})", a, b),
        )
        self.results = [min(code.reads) for code in work.step(ops, evolving, constant)]

    def new_array(self) -> Code:
        self.array_count += 1
        return Code(f"a{self.array_count - 1}[i]", frozenset([self.array_count - 1]))

    def shift(self, array: Code, axis: str, offset: int) -> Code:
        along = "xyz".index(axis) if len(self.work.shape) == 3 else "x y".index(axis)
        index, n, stride = (
            "xyz"[along],
            self.size[along],
            (1, self.size[0], self.size[0] * self.size[1])[along],
        )
        outside = f"{index} + {offset} < 0" if offset < 0 else f"{index} + {offset} >= {n}"
        hop = f"({outside} ? {(offset + (n if offset < 0 else -n)) * stride} : {offset * stride})"
        return Code(array.text.replace("[i]", f"[i + {hop}]"), array.reads) if offset else array

    def kernel(self, values: Arrays) -> Arrays:
        read = sorted(frozenset().union(*(value.reads for value in values)))
        arrays = [self.new_array() for _ in values]
        written = [min(array.reads) for array in arrays]
        parameters = [f"{'const ' * (a in read)}real *__restrict__ a{a}" for a in read + written]
        lines = [
            f"typedef {'float' if self.work.word == 4 else 'double'} real;",
            f'extern "C" __global__ void step({", ".join(parameters)}) {{',
            *(f"const int {v} = blockIdx.{v} * blockDim.{v} + threadIdx.{v};" for v in "xyz"),
            f"const int i = (z * {self.size[1]} + y) * {self.size[0]} + x;",
            *(f"{array.text} = {value.text};" for array, value in zip(arrays, values, strict=True)),
            "}",
        ]
        self.kernels.append(("\n".join(lines), read + written))
        return arrays
