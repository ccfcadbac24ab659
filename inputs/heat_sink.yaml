# A chip warms a block of ceramic, and a copper post carries its heat to the top, which a fluid cools.
# The run stops at the steady state, where history.csv shows `cooling` meet the chip's 1000 W/m.
# For a conductivity of your own, --set "fields.k.initial={file: k.npy}", with an array of n by 2n.
# Scale it up with --set n=256; the number of steps grows as n^2.
title: A heat sink
include: heat
parameters:
  n: 40                             # a multiple of 10 fits the parts to the cells
  h: 20000                          # heat transfer coefficient, W/(m^2 K)
  fluid: 300                        # K
grid:
  cells: [2*n, n]
  size: [0.02, 0.01]
  origin: [-0.01, 0]
fields:
  u: {initial: fluid, units: K}
  k:                                # a T of copper: the post, and a plate on top of it
    initial: where(y > 0.008 or abs(x) < 0.001 and y > 0.002, 400, 20)
    units: W/(m K)
define:
  capacity: 3.4e6                   # J/(m^3 K)
  source: where(abs(x) < 0.005 and y < 0.001, 1e8, 0)
boundary:
  y_high:
    gradient: convection(h, fluid)
time:
  until: steady
history:
  interval: 1
  values:
    hottest: maximum(u)
    cooling: sum(where(iy == ny, heat_flux(y), 0))*dx
images: {fields: u}
