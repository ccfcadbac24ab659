# A lid slides over a square box of fluid, and drives one large vortex, with an eddy in each bottom corner.
# By t = 20 the flow is steady, and the probe holds the profile that Ghia, Ghia and Shin (1982) tabulate.
# Try --set reynolds=1000 --set time.end=60. Scale it up with --set n=256.
title: Lid-driven cavity
include: incompressible2d
parameters:
  n: 64
  reynolds: 100
  nu: 1/reynolds
grid:
  cells: [n, n]
  size: 1
fields:
  u:
    boundary:
      y_high: {value: 1}            # the lid; the other walls stay at rest
time:
  end: 20
history:
  interval: 1
  values:
    energy: kinetic_energy
    divergence: maximum(abs(divergence))
probes:
  centreline:
    of: u
    line: {from: [0.5, 0], to: [0.5, 1], count: 129}
    interval: 5
images: {fields: u}
