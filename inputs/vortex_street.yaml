# A cylinder in a channel sheds vortices at a Reynolds number of 100: benchmark 2D-2 of Schaefer and Turek.
# The probe swings with a frequency of about 0.3*speed/n. Lengths are in cells, and times in steps.
# Scale it up with --set n=80; the number of steps grows as n.
title: Vortex street
include: d2q9
precision: float32
parameters:
  n: 20                             # cells across the cylinder: a multiple of 10
  speed: 0.05                       # the inlet's mean
  reynolds: 100
  nu: speed*n/reynolds
  passage: n/speed                  # the time in which the flow passes the cylinder
grid:
  cells: [22*n, 4.1*n]
fields:
  solid:
    initial: (x - 2*n)^2 + (y - 2*n)^2 < (n/2)^2
define:
  ramp: sin(pi/2*min(t/(15*passage), 1))^2    # a sudden start would fill the channel with sound
  wall_u: where(x <= 0, 6*speed*ramp*y*(ny - y)/ny^2, 0)
  outlet: x > nx
time:
  end: 80*passage
probes:
  wake: {of: v, at: [4*n, 2*n], every: 10}
images: {fields: v}
