# Ground-penetrating radar. A dipole just above damp, lossy soil sends a pulse at a buried metal pipe
# that lies along it. A line of receivers across the pipe records the waves that come straight through
# the air and the soil, and then the pipe's echo, a hyperbola. Every wall absorbs.
# Scale it up with --set n=640 (a multiple of 10); the number of steps grows as n.
title: Radar over a buried pipe
include: maxwell3d
precision: float32
parameters:
  n: 100
  frequency: 500e6
  depth: 0.4                        # of the pipe's axis. Lengths are in metres, and y is the height
  radius: 0.05
  source_x: 0
  source_y: 0.02
  source_z: 0
grid:
  cells: [n, 0.8*n, n/2]
  spacing: 1/n
  origin: [-0.5, -0.62, -0.25]
fields:
  eps_r:
    initial: where(y < 0, 5, 1)
  sigma:
    initial: where(x^2 + (y + depth)^2 < radius^2, 1e7, where(y < 0, 0.005, 0))
    units: S/m
time:
  end: 12e-9
probes:
  receivers:
    of: Ez
    line: {from: [-0.38, 0.02, 0], to: [0.38, 0.02, 0], count: 77}
