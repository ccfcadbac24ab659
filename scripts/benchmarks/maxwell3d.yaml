precision: float32
parameters: {n: 512}
grid: {cells: [n, n, n], periodic: [x, y, z]}
fields:
  ex: {stagger: [y, z], initial: 0.5 + 0.5*random()}
  ey: {stagger: [x, z], initial: 0.5 + 0.5*random()}
  ez: {stagger: [x, y], initial: 0.5 + 0.5*random()}
  hx: {stagger: [x], initial: 0.5 + 0.5*random()}
  hy: {stagger: [y], initial: 0.5 + 0.5*random()}
  hz: {stagger: [z], initial: 0.5 + 0.5*random()}
  inverse_eps: {initial: 0.5 + 0.5*random()}
kernels:
  - |
    hx -= dt*(sdiff(ez, y) - sdiff(ey, z))
    hy -= dt*(sdiff(ex, z) - sdiff(ez, x))
    hz -= dt*(sdiff(ey, x) - sdiff(ex, y))
  - |
    k = dt*inverse_eps
    ex += k[y+1/2, z+1/2]*(sdiff(hz, y) - sdiff(hy, z))
    ey += k[x+1/2, z+1/2]*(sdiff(hx, z) - sdiff(hz, x))
    ez += k[x+1/2, y+1/2]*(sdiff(hy, x) - sdiff(hx, y))
time: {dt: 0.4, steps: 360}
checkpoint: none
