# PFHub's benchmark 1a: a mixture in a periodic square separates into two phases, which then coarsen.
# In history.csv the free energy falls from 319 to about 118, and the mass stays as it is.
# The spacing is 1, so --set n=2000 gives the pattern more room, not more detail, in as many steps.
title: Spinodal decomposition (PFHub 1a)
include: phase_field                # whose default material is the benchmark's
parameters:
  n: 200
grid:
  cells: [n, n]
  origin: -0.5                      # puts the first point at 0
  periodic: [x, y]
fields:
  c:
    initial: |
      0.5 + 0.01*(cos(0.105*x)*cos(0.11*y) + (cos(0.13*x)*cos(0.087*y))^2
                  + cos(0.025*x - 0.15*y)*cos(0.07*x - 0.02*y))
time:
  end: 200
history:
  interval: 1
  values:
    energy: free_energy
    mass: integral(c)
images: {fields: c}
