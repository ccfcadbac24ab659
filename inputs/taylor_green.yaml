# The Taylor-Green vortex at Re = 1600 and Mach 0.1: smooth vortices stretch, roll up and break into turbulence.
# history.csv has the mean kinetic energy and its dissipation, which when resolved peaks at 0.01286, at t = 8.97.
# This grid resolves the flow until about t = 3. Scale it up with --set n=256; the number of steps grows as n.
title: Taylor-Green vortex
include: compressible3d
precision: float32
order: 8
parameters:
  n: 32
  reynolds: 1600
  mach: 0.1
  mu: 1/reynolds
  p0: 1/(gamma*mach^2)
grid:
  cells: [n, n, n]
  size: 2*pi
  periodic: [x, y, z]
define:
  initial_u: sin(x)*cos(y)*cos(z)
  initial_v: -cos(x)*sin(y)*cos(z)
  initial_p: p0 + (cos(2*x) + cos(2*y))*(cos(2*z) + 2)/16
  initial_rho: initial_p/p0         # a uniform temperature
time:
  # Sound sets the step, so a fixed one will do and is faster. This one lands on every whole t.
  dt: 1/ceil((sqrt(3)/mach + 1.5)/(1.28*dx))
  end: 10
history:
  interval: 0.05
  values:
    kinetic: mean(kinetic_energy)
    dissipation: mean(viscous_loss)
