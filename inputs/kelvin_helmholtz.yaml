# A dense band of gas slides through a lighter one, and each of its edges rolls up into two billows.
# Scale it up with --set n=2048; the number of steps grows as n.
title: Kelvin-Helmholtz instability
include: euler2d
precision: float32
parameters:
  n: 128
  weno: 1
  thickness: 0.015                  # of each shear layer
grid:
  cells: [n, n]
  size: 1
  periodic: [x, y]
define:
  band: (tanh((y - 0.25)/thickness) - tanh((y - 0.75)/thickness))/2
  initial_rho: 1 + band
  initial_u: band - 0.5
  initial_v: 0.01*sin(4*pi*x)
  initial_p: 2.5
time:
  end: 1.5
history:
  interval: 0.05
  values:
    cross_flow_energy: integral(rho*v^2/2)
images: {fields: rho, interval: 0.5}
