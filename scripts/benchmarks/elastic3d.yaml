precision: float32
order: 4
parameters: {n: 512}
grid: {cells: [n, n, n], periodic: [x, y, z]}
fields:
  vx: {stagger: [x], initial: 0.5 + 0.5*random()}
  vy: {stagger: [y], initial: 0.5 + 0.5*random()}
  vz: {stagger: [z], initial: 0.5 + 0.5*random()}
  sxx: {initial: 0.5 + 0.5*random()}
  syy: {initial: 0.5 + 0.5*random()}
  szz: {initial: 0.5 + 0.5*random()}
  sxy: {stagger: [x, y], initial: 0.5 + 0.5*random()}
  sxz: {stagger: [x, z], initial: 0.5 + 0.5*random()}
  syz: {stagger: [y, z], initial: 0.5 + 0.5*random()}
  buoyancy: {initial: 0.5 + 0.5*random()}
  lambda: {initial: 0.5 + 0.5*random()}
  mu: {initial: 0.5 + 0.5*random()}
kernels:
  - |
    vx += dt*buoyancy[x+1/2]*(sdiff(sxx, x) + sdiff(sxy, y) + sdiff(sxz, z))
    vy += dt*buoyancy[y+1/2]*(sdiff(sxy, x) + sdiff(syy, y) + sdiff(syz, z))
    vz += dt*buoyancy[z+1/2]*(sdiff(sxz, x) + sdiff(syz, y) + sdiff(szz, z))
  - |
    exx, eyy, ezz = dt*sdiff(vx, x), dt*sdiff(vy, y), dt*sdiff(vz, z)
    trace = lambda*(exx + eyy + ezz)
    sxx += trace + 2*mu*exx
    syy += trace + 2*mu*eyy
    szz += trace + 2*mu*ezz
    sxy += dt*mu[x+1/2, y+1/2]*(sdiff(vx, y) + sdiff(vy, x))
    sxz += dt*mu[x+1/2, z+1/2]*(sdiff(vx, z) + sdiff(vz, x))
    syz += dt*mu[y+1/2, z+1/2]*(sdiff(vy, z) + sdiff(vz, y))
time: {dt: 0.15, steps: 96}
checkpoint: none
