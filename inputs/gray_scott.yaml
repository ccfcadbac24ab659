# Two chemicals react (u + 2v -> 3v) and diffuse, and a small seed of v grows into a labyrinth.
# Try --set feed=0.03 --set kill=0.062 for spots that divide.
# The spacing is 1, so --set n=2048 gives the pattern more room, not more detail, in as many steps.
title: Gray-Scott patterns
precision: float32
parameters:
  n: 256
  feed: 0.037                       # the rate at which u is supplied and both are drained
  kill: 0.06                        # the rate at which v decays
  Du: 0.16                          # diffusivities: a pattern needs u to spread faster than v
  Dv: 0.08
grid:
  cells: [n, n]
  periodic: [x, y]
fields:
  v:                                # a square seed, with noise to break its symmetry
    initial: where(max(abs(x - n/2), abs(y - n/2)) < 10, 0.2 + 0.1*random(), 0)
  u:
    initial: 1 - 2*v                # an initial value may read another field's
kernels:
  # `reaction` is not a field, so it is a temporary: it takes no memory, and it keeps the value that it
  # has here. The line for v therefore gains just what u lost, although u has changed by then.
  - |
    reaction = u*v^2
    u += dt*(Du*laplace(u) - reaction + feed*(1 - u))
    v += dt*(Dv*laplace(v) + reaction - (feed + kill)*v)
time:
  dt: 1                             # diffusion alone is stable up to dx^2/(4*Du)
  steps: 12000
