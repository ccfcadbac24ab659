# A ball in which sound is slower than in the water around it acts as a lens. A pulse from the left
# leaves it late and converges behind it. One line of receivers runs along the axis, and another
# crosses it behind the ball, where the pulse is strongest in the middle. Every wall absorbs.
# Scale it up with --set n=768 (a multiple of 3); the frequency and the number of steps grow as n.
title: A lens for sound
include: acoustic3d
precision: float32
parameters:
  n: 96
  c_max: 1500                       # in the water. Lengths are in metres
  radius: 0.025
  frequency: 1100/(7*dx)            # 7 cells in a wavelength of the ball
  source_x: -0.07
  source_y: 0
  source_z: 0
grid:
  cells: [5*n/3, n, n]
  spacing: 0.096/n
  origin: [-0.085, -0.048, -0.048]
fields:
  c:
    initial: where(x^2 + y^2 + z^2 < radius^2, 1100, c_max)
time:
  end: 1.05e-4
probes:
  along: {of: p, line: {from: [-0.06, 0, 0], to: [0.06, 0, 0], count: 121}}
  across: {of: p, line: {from: [0.045, -0.035, 0], to: [0.045, 0.035, 0], count: 71}}
