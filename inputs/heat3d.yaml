# A hot ball cools in a unit cube whose floor is held cold and whose other walls are insulated.
# Scale it up with --set n=768; the number of steps grows as n^2.
title: Heat in a cube
precision: float32
parameters:
  n: 128
  alpha: 1                          # diffusivity
grid:
  cells: [n, n, n]
  size: 1
fields:
  u:
    initial: exp(-((x - 0.5)^2 + (y - 0.5)^2 + (z - 0.3)^2)/0.02)
    units: K
boundary:
  all: {gradient: 0}
  z_low: {value: 0}
kernels:
  - u += dt*alpha*laplace(u)
time:
  dt: 0.15*dx^2/alpha               # stable up to dx^2/(6*alpha)
  end: 0.01
images: {fields: u}
