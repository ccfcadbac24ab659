precision: float32
order: 8
parameters: {n: 768}
grid: {cells: [n, n, n], periodic: [x, y, z]}
fields:
  p: {initial: 0.5 + 0.5*random()}
  previous: {initial: 0.5 + 0.5*random()}
  c2: {initial: 0.5 + 0.5*random()}
kernels:
  - p, previous = 2*p - previous + 0.1*c2*laplace(p), p
time: {steps: 120}
checkpoint: none
