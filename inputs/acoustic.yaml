# A pulse of pressure spreads through water, above rock in which sound is twice as fast. Part of it
# is reflected at the sea bed and the rest runs ahead in the rock. The surface reflects it upside down.
# Eighth-order differences are as accurate with 4 points in a wavelength as second-order ones with 20.
# Scale it up with --set n=768; the number of steps grows as n.
title: Sound at the sea bed
precision: float32
parameters:
  n: 128
  side: 2000                        # lengths are in metres, and z is the depth
  bed: 1000
  source: 600                       # the depth of the pulse
  width: 60                         # and its radius
  water: 1500                       # speeds of sound, in m/s
  rock: 3000
grid:
  cells: [n, n, n]
  size: side
  origin: [-side/2, -side/2, 0]
order: 8
fields:
  c:                                # no statement assigns it, so it is a material
    initial: water + (rock - water)*(1 + tanh((z - bed)/20))/2
    units: m/s
  p:
    initial: exp(-(x^2 + y^2 + (z - source)^2)/width^2)
    units: Pa
  previous:                         # p one step ago: a Taylor step back, for a pulse that starts at rest
    initial: p + (c*dt)^2/2*laplace(p)
    units: Pa
boundary:
  all: {gradient: 0}                # rigid walls
  z_low: {value: 0}                 # the free surface
kernels:
  # Leapfrog. Both right sides are evaluated before either field is assigned.
  - p, previous = 2*p - previous + (c*dt)^2*laplace(p), p
time:
  dt: 0.4*dx/max(water, rock)       # stable up to 0.45*dx/c at order 8
  end: 0.55
