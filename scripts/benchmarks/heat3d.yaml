precision: float32
parameters: {n: 768}
grid: {cells: [n, n, n], periodic: [x, y, z]}
fields:
  u: {initial: 0.5 + 0.5*random()}
kernels:
  - u += dt*laplace(u)
time: {dt: 0.1, steps: 1200}
checkpoint: none
