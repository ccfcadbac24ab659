# A grating of metal wires is a polariser. A plane pulse, whose E lies across the wires, comes from the
# left and passes almost whole, although half of its way is metal: compare the probe behind the grating
# with the one before it, which sees the pulse and then a weak echo. The grid is one period of the grating.
# Scale it up with --set n=512; the number of steps grows as n.
title: A wire grating
include: maxwell2d_te
precision: float32
parameters:
  n: 64                             # cells in a period
  period: 0.01                      # lengths are in metres
  radius: period/4
  frequency: c0/(10*period)
  source_x: -3*period
grid:
  cells: [8*n, n]
  spacing: period/n
  origin: [-4*period, -period/2]
  periodic: [y]
define:
  # A sheet of current, which sends 1 V/m each way.
  current_y(time): -2/(mu0*c0)*wavelet(time)*max(1 - abs(x - source_x)/dx, 0)/dx
fields:
  sigma:
    initial: where(x^2 + y^2 < radius^2, 1e7, 0)
    units: S/m
time:
  end: 2*delay + 10*period/c0
probes:
  before: {of: Ey, at: [[-2*period, 0]], every: 4}
  behind: {of: Ey, at: [[2*period, 0]], every: 4}
