# Sod's shock tube. When the diaphragm at x = 0.5 bursts, a rarefaction runs left, and a contact and a shock run
# right: at t = 0.2 these two are at 0.6855 and 0.8504. The gauge sees the shock pass at t = 0.143.
# Scale it up with --set n=100000; the number of steps grows as n. For MUSCL, add --set weno=0.
title: Sod's shock tube
include: euler1d
parameters:
  n: 400
  weno: 1
grid:
  cells: n
  size: 1
define:
  initial_rho: where(x < 0.5, 1, 0.125)
  initial_p: where(x < 0.5, 1, 0.1)
boundary:                           # both ends are open
  x: extend
time:
  end: 0.2
probes:
  gauge: {of: p, at: 0.75}
images: {fields: rho}
