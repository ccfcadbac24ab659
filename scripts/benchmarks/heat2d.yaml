precision: float32
parameters: {n: 16384}
grid: {cells: [n, n], periodic: [x, y]}
fields:
  u: {initial: 0.5 + 0.5*random()}
kernels:
  - u += dt*laplace(u)
time: {dt: 0.1, steps: 4800}
checkpoint: none
