# A cold plate warms from a hot patch on its bottom edge, which comes up to temperature smoothly.
# Its sides are insulated, and its top edge is held cold.
# A wall's rule is an expression: it may vary along the wall and in time.
# Scale it up with --set n=1024; the number of steps grows as n^2.
title: Heat in a plate
parameters:
  n: 128
  alpha: 1                          # diffusivity
  hot: 100                          # the rise in temperature at the middle of the patch
  width: 0.2                        # of the patch
  rise: 0.01                        # the time that the patch takes to warm
grid:
  cells: [2*n, n]
  size: [2, 1]
  origin: [-1, 0]                   # puts x = 0 in the middle
fields:
  u:                                # starts at 0, as any field does unless it has an `initial`
    units: K
boundary:
  x: {gradient: 0}
  y_low:
    value: hot*exp(-(x/width)^2)*tanh(t/rise)
  y_high: {value: 0}
kernels:
  - u += dt*alpha*laplace(u)
time:
  dt: 0.2*dx^2/alpha                # stable up to dx^2/(4*alpha)
  end: 0.2
