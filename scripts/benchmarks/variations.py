"""Changes to a problem that should cost little or nothing, with the least ratio of rates for each."""

import json
from dataclasses import dataclass, replace

from runs import Run


@dataclass(frozen=True)
class Variation:
    run: Run
    base: Run
    target: float


def kernel(text: str) -> str:
    return f"kernels={json.dumps(text)}"


def equations(text: str) -> tuple[str, ...]:
    return "kernels=null", f"equations={json.dumps(text)}", "time.integrator=euler"


def ring(field: str, axes: str, distance: int = 1) -> str:
    return " + ".join(f"{field}[{axis}{side}{distance}]" for axis in axes for side in "-+")


def spellings() -> dict[str, tuple[Run, Run]]:
    """Each is set against its hand-factored form. No constant is 1, which would be too easy to gather."""
    pairs = {}
    for deck, axes in (("heat2d", "xy"), ("heat3d", "xyz")):
        heat = Run(deck, ("parameters.alpha=0.7", "grid.size=3", "time.dt=0.1*dx^2/alpha"))
        factored = heat.having(kernel(f"u = 0.1*({ring('u', axes)}) + {1 - 0.2 * len(axes):.1f}*u"))
        pairs[f"natural_{deck}"] = heat.having(kernel("u += dt*alpha*laplace(u)")), factored
        pairs[f"equations_{deck}"] = heat.having(*equations("du/dt = alpha*laplace(u)")), factored

    wave = Run("acoustic3d", ("grid.size=3", "time.dt=sqrt(0.1)*dx"))
    weights = enumerate(("4/25", "-1/50", "4/1575", "-1/5600"), 1)
    rings = " + ".join(f"{weight}*({ring('p', 'xyz', k)})" for k, weight in weights)
    pairs["natural_acoustic3d"] = (
        wave.having(kernel("p, previous = 2*p - previous + dt^2*c2*laplace(p), p")),
        wave.having(kernel(f"p, previous = 2*p - previous + c2*(-41/48*p + {rings}), p")),
    )

    reaction = Run("gray_scott2d", ("time.dt=0.5",))
    rates = "du/dt = 0.16*laplace(u) - u*v^2 + 0.035*(1 - u)\ndv/dt = 0.08*laplace(v) + u*v^2 - 0.1*v"
    new_u = f"0.08*({ring('u', 'xy')}) + (u*(0.6625 - growth) + 0.0175)"
    new_v = f"0.04*({ring('v', 'xy')}) + (0.79*v + u*growth)"
    pairs["equations_gray_scott2d"] = (
        reaction.having(*equations(rates)),
        reaction.having(kernel(f"growth = 0.5*v*v\nu, v = {new_u}, {new_v}")),
    )
    return pairs


def walled(run: Run, rule: str) -> Run:
    return run.having("grid.periodic=null", f"boundary.{rule}=0")


def walls() -> dict[str, tuple[Run, Run]]:
    decks = {"value": ("heat2d", "heat3d", "acoustic3d", "maxwell3d"), "gradient": ("heat2d", "heat3d")}
    return {
        f"walls_{rule}_{deck}": (walled(Run(deck), rule), Run(deck)) for rule in decks for deck in decks[rule]
    }


def sizes() -> dict[str, tuple[Run, Run]]:
    """Each round grid has as many cells as the awkward one, to within 2%."""
    runs = {
        "heat3d": Run("heat3d"),
        "walled_heat3d": walled(Run("heat3d"), "value"),
        "acoustic3d": Run("acoustic3d"),
        "maxwell3d": Run("maxwell3d", ("time.steps=120",)),
    }
    pairs = {
        f"size_{name}": (run.having("grid.cells=[1001,773,515]"), run.having("grid.cells=[1024,768,512]"))
        for name, run in runs.items()
    }
    return {"size_heat2d": (Run("heat2d", ("grid.cells=[17011,15787]",)), Run("heat2d")), **pairs}


def histories() -> dict[str, tuple[Run, Run]]:
    """The steps are a multiple of 100, so that the last row is not an extra one."""
    runs = {
        Run("heat2d"): "integral(u)",
        Run("heat3d"): "integral(u)",
        Run("acoustic3d", ("time.steps=200",)): "maximum(abs(p))",
        Run("maxwell3d", ("time.steps=400",)): "integral(ez^2)",
    }
    return {
        f"history_{run.deck}": (run.having("history.every=100", f"history.values.watched={value}"), run)
        for run, value in runs.items()
    }


def loops() -> dict[str, tuple[Run, Run]]:
    """One worker that sends its own periodic halos has the traffic of one GPU in a weak-scaling run."""
    runs = (Run(deck) for deck in ("heat2d", "heat3d", "acoustic3d", "maxwell3d"))
    return {f"loop_{run.deck}": (replace(run, options=("--halo", "loop")), run) for run in runs}


def splits() -> dict[str, tuple[Run, Run]]:
    heat = Run("heat3d", ("n=1024", "time.steps=500"))
    return {"split_heat3d": (replace(heat, options=("--devices", "0,0")), heat)}


TARGETS = {spellings: 0.95, walls: 0.85, sizes: 0.9, histories: 0.97, loops: 0.95, splits: 0.9}
VARIATIONS = {
    name: Variation(run, base, target)
    for pairs, target in TARGETS.items()
    for name, (run, base) in pairs().items()
}
