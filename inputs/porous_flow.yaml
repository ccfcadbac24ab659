# A force drives a slow flow through a periodic, body-centred array of spheres.
# In history.csv the permeability, in units of the period squared, settles as the flow becomes steady.
# For a rock of your own, --set "fields.solid.initial={file: rock.npy}", with an array of n^3.
# Scale it up with --set n=256; the number of steps grows as n^2.
title: Flow through packed spheres
include: d3q19
precision: float32
parameters:
  n: 48
  radius: 0.38*n                    # the spheres touch at 0.433*n
  nu: 0.1
  push: 2/n^3                       # keeps the Reynolds number small at any n
grid:
  cells: [n, n, n]
  periodic: [x, y, z]
fields:
  solid:
    initial: sphere(0) or sphere(n/2)
define:
  gap(a, centre): mod(a - centre + n/2, n) - n/2
  sphere(centre): gap(x, centre)^2 + gap(y, centre)^2 + gap(z, centre)^2 < radius^2
  force_x: push
time:
  end: n^2/2
history:
  every: 100
  values:
    porosity: mean(not solid)
    permeability: nu*mean(u)/push/n^2
