parameters: {n: 8192}
grid: {cells: [n, n], periodic: [x, y]}
fields:
  c: {initial: random() - 0.5}
kernels:
  - mu = c^3 - c - 0.5*laplace(c)
  - |
    jx = (1 - avg(c, x)^2/2) * sdiff(mu, x)
    jy = (1 - avg(c, y)^2/2) * sdiff(mu, y)
  - c += dt*(sdiff(jx, x) + sdiff(jy, y))
time: {dt: 0.01, steps: 2400}
checkpoint: none
