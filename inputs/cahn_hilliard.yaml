# A mixture separates into two phases, with a mobility that falls inside each.
# Three kernels: the chemical potential, the fluxes through the faces, and the update.
# `halostep check` shows what each would exchange, and the one pass that they become.
title: Spinodal decomposition
parameters:
  n: 256                            # cells a side; raise it for a GPU
  kappa: 0.5                        # the energy of an interface
grid:
  cells: [n, n]
  periodic: [x, y]
fields:
  c:
    initial: 0.1*(random() - 0.5)
kernels:
  - name: potential
    do: mu = c^3 - c - kappa*laplace(c)
  - name: fluxes
    do: |
      jx = (1 - avg(c, x)^2/2) * sdiff(mu, x)
      jy = (1 - avg(c, y)^2/2) * sdiff(mu, y)
  - name: update
    do: c += dt*(sdiff(jx, x) + sdiff(jy, y))
time:
  dt: 0.01
  steps: 20000
checkpoint:
  every: 5000
images: {every: 5000}
