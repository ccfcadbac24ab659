# Rusanov fluxes: `fast` is half the speed of the fastest wave at a face.
precision: float32
parameters: {n: 8192, g: 9.81}
grid: {cells: [n, n], periodic: [x, y]}
fields:
  h: {initial: 0.5 + 0.5*random()}
  hu: {initial: 0.5 + 0.5*random()}
  hv: {initial: 0.5 + 0.5*random()}
kernels:
  - |
    inverse = 1/h
    u, v, wave = hu*inverse, hv*inverse, sqrt(g*h)
  - |
    speed = abs(u) + wave
    fast = max(speed[x-1/2], speed[x+1/2])/2
    fh = avg(hu, x) - fast*sdiff(h, x)
    fu = avg(hu*u + g/2*h*h, x) - fast*sdiff(hu, x)
    fv = avg(hv*u, x) - fast*sdiff(hv, x)
    speed = abs(v) + wave
    fast = max(speed[y-1/2], speed[y+1/2])/2
    gh = avg(hv, y) - fast*sdiff(h, y)
    gu = avg(hu*v, y) - fast*sdiff(hu, y)
    gv = avg(hv*v + g/2*h*h, y) - fast*sdiff(hv, y)
  - |
    h -= dt*(sdiff(fh, x) + sdiff(gh, y))
    hu -= dt*(sdiff(fu, x) + sdiff(gu, y))
    hv -= dt*(sdiff(fv, x) + sdiff(gv, y))
time: {dt: 0.02, steps: 1200}
checkpoint: none
