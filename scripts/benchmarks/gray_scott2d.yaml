precision: float32
parameters: {n: 16384}
grid: {cells: [n, n], periodic: [x, y]}
fields:
  u: {initial: 0.5 + 0.5*random()}
  v: {initial: 0.5*random()}
kernels:
  - |
    uvv = u*v*v
    u, v = u + 0.16*laplace(u) - uvv + 0.035*(1 - u), v + 0.08*laplace(v) + uvv - 0.1*v
time: {steps: 1680}
checkpoint: none
