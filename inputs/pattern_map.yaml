# A map of the Gray-Scott patterns: the kill rate rises along x, and the feed rate along y.
# A curved band of holes, stripes and spots parts a region full of v, on the left, from an empty one.
# The spacing is 1, so --set n=2048 gives each pattern more room, in as many steps.
title: A map of Gray-Scott patterns
include: reaction_diffusion
precision: float32
parameters:
  n: 384
grid:
  cells: [n, n]
fields:
  v:                                # a seed every 32 cells, with noise to break their symmetry
    initial: where(mod(x, 32) < 10 and mod(y, 32) < 10, 0.2 + 0.1*random(), 0)
define:
  kill: 0.045 + 0.025*x/n
  feed: 0.01 + 0.06*y/n
time:
  end: 10000
images: {fields: v}
