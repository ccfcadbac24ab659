"""Small decks that several tests share. Their grids have prime sizes."""

HEAT_3D = """
precision: float32
grid: {cells: [37, 19, 23], size: [1, 0.5, 0.7]}
fields:
  u:
    initial: random()
    boundary:
      x_low: {value: 1 + y*z + t}
      x_high: {gradient: 0.3*sin(40*t)}
      y_low: extend
      y_high: {outside: x - distance}
      z_low: {gradient: 0}
      z_high: {value: 0}
  k: {initial: 1 + 0.5*sin(9*x*y + z)}
kernels:
  - u += dt*k*laplace(u) + 0.01*(u[x+1, y-1, z+1] - k[x-1, y+1, z-1]*u[x-1, y+1, z-1])
time: {dt: 4e-5, steps: 11}
"""

CAHN_HILLIARD = """
grid: {cells: [131, 31]}
boundary: {gradient: 0}
fields:
  c: {initial: 0.5*(random() - 0.5)}
kernels:
  - mu = c^3 - c - 0.5*laplace(c)
  - |
    jx = (1 - avg(c, x)^2/2) * sdiff(mu, x)
    jy = (1 - avg(c, y)^2/2) * sdiff(mu, y)
  - c += dt*(sdiff(jx, x) + sdiff(jy, y) + 0.1*(mu[x+1, y+1] - mu[x-1, y-1]) + 0.1*random())
time: {dt: 0.01, steps: 11}
"""

MAXWELL = """
precision: float32
grid: {cells: [13, 11, 17], periodic: [y]}
boundary: {value: 0}
fields:
  ex: {stagger: [y, z], initial: random()}
  ey: {stagger: [x, z], initial: random(), boundary: {z_low: {value: sin(t + x)}}}
  ez: {stagger: [x, y], initial: random()}
  hx: {stagger: [x], boundary: extend}
  hy: {stagger: [y], boundary: extend}
  hz: {stagger: [z], boundary: extend}
  eps: {initial: 1 + random()}
kernels:
  - |
    hx -= dt*(sdiff(ez, y) - sdiff(ey, z))
    hy -= dt*(sdiff(ex, z) - sdiff(ez, x))
    hz -= dt*(sdiff(ey, x) - sdiff(ex, y))
  - |
    ex += dt/avg(avg(eps, y), z)*(sdiff(hz, y) - sdiff(hy, z))
    ey += dt*(sdiff(hx, z) - sdiff(hz, x))
    ez += dt*(sdiff(hy, x) - sdiff(hx, y))
time: {dt: 0.4, steps: 11}
"""

WIDE_WAVE = """
precision: float32
order: 8
grid: {cells: [29, 13, 11], periodic: [x, z]}
boundary: {y_low: {value: 0}, y_high: {gradient: 0.1}}
fields:
  p: {initial: random()}
  previous: {initial: p}
kernels:
  - p, previous = 2*p - previous + 0.05*laplace(p) + 0.001*p[x+2, y-3, z+1]*cos(z + step), p
time: {steps: 11}
"""

# Five steps of this reach further than a whole period.
RING_2D = """
grid: {cells: [257, 7], periodic: [x, y]}
fields:
  a: {initial: random()}
  b: {initial: ix - iy}
  copy:
kernels:
  - a, b = 0.5*(b[x-1, y+2] + a[x+3, y-1]), a
  - copy = b
time: {steps: 11}
"""

LINE = """
precision: float32
grid: {cells: 601, size: 1}
fields:
  h: {initial: exp(-100*(x - 0.5)^2), boundary: {x_low: extend, x_high: {outside: t}}}
  v: {stagger: x, boundary: {value: 0.1*t}}
kernels:
  - v -= dt*sdiff(h, x, 4)
  - h -= dt*sdiff(v, x, 4)
time: {dt: dx/2, steps: 11}
"""


# The grid is cut at z = 8 by 2 workers, at 5 and 11 by 3, and at 3, 6, 10 and 13 by 5. Sources and
# probes lie on cuts and half a cell to each side, and the workers at the ends own few or none.
def shot(nx, ny):
    return f"""
precision: float32
grid: {{cells: [{nx}, {ny}, 17], periodic: [y]}}
tables: {{wavelet: {{points: [[0, 0], [1, 1], [3, -1]]}}}}
boundary: {{value: 0.01*t}}
fields:
  p: {{initial: 0.01*normal()}}
  v: {{stagger: z, boundary: extend}}
  side: {{layer: {{x: 5}}, initial: 1}}
  ends: {{layer: {{z: 2, x_low: 9}}, stagger: z, boundary: extend}}
scalars: {{phase: 0}}
kernels:
  - |
    phase += dt*(1 + phase/7)
    side = 0.5*side + diff(p, x)
    ends = 0.5*ends + sdiff(p, z) + 0.1*ends[x+1]
    v += dt*(sdiff(p, z) + 0.1*ends) + point({nx // 2 - 1}, 3, 10)*sin(phase)
  - |
    sources = point(9.3, 0, 8) + point({nx - 13}, {ny - 0.1}, 7.5) + point(0, 5, 8.5)
    sources += point({nx - 1.8}, {ny // 2}, 5) + point(7, {ny // 2 + 1}, 10.5)
    p += dt*(sdiff(v, z) + 0.1*laplace(p) + 0.1*side[x-1]) + sources*wavelet(t)
time: {{dt: 0.3, steps: 11}}
history: {{every: 5, values: {{energy: integral(v^2) + sum(p^2), low: minimum(ends), phase: phase}}}}
probes:
  cuts: {{of: p, line: {{from: [9.3, 0, 4.5], to: [{nx}, {ny}, 13.5], count: 19}}}}
  corner: {{of: "avg(v, z)*p + t", at: [[0, 0, 0], [0.2, {ny}, 0.4]], every: 3}}
  face: {{of: v, at: [{nx // 2 - 1}, 3, 10], interval: 0.7}}
"""


SHOT = shot(43, 13)
# The same along z, for tests in which tiles have no part. The emulator's time goes with the cells.
SLIM_SHOT = shot(19, 5)

COUPLED = """
grid: {cells: [37, 23], size: [1, 0.6]}
define:
  pair(f, a): |
    low, high = f[a-1], f[a+1]
    return high - low, (high + low)*spacing(a)
tables: {ramp: {points: [[0, 0], [0.3, 1], [1, 0.5]]}}
fields:
  u:
    initial: exp(-50*((x - 0.5)^2 + (y - 0.3)^2))/total
    boundary: {all: {gradient: -2*(u - k)/(1 + distance)}, y_high: {value: s}}
  k: {initial: 1 + 0.1*normal()}
  p: {boundary: {value: 0}}
  w: {layer: {x: 5, y_low: 3}, stagger: x, boundary: {all: extend, x_high: {value: s*t}}}
scalars: {s: mean(k), total: integral(k), rounds: 0}
equations: |
  d, e = pair(u, y)
  du/dt = 0.1*laplace(u) + d + e + ramp(u) + avg(w, x)
  dw/dt = sdiff(u, x) - w
  ds/dt = mean(u) - s
kernels:
  - rhs = u - mean(u)
  - repeat: 40
    until: maximum(abs(r)) < 5e-5
    check_every: 7
    unconverged: continue
    do: |
      r = dx^2*(laplace(p) - rhs + 0.001*random())/5
      p += r
      rounds += 1
  - u += 1e-3*(p + rhs[x+1])
time: {dt: dx^2/maximum(1 + abs(u)), steps: 11, integrator: heun}
history: {every: 2, values: {s: s, dt: dt, rounds: rounds, w: integral(w)}}
probes: {line: {of: u + p, line: {from: [0, 0], to: [1, 0.6], count: 7}, interval: 0.0007}}
"""

# Its temporaries lie so far beyond the walls that the field is extended there first.
NESTED = """
precision: float32
order: 4
grid: {cells: [19, 11, 13]}
fields:
  u:
    initial: random()
    stagger: y
    boundary: {x: {gradient: 0.1 - k*u}, y: {value: x + t}, z_low: extend, z_high: {outside: u/2}}
  k: {initial: random(), stagger: y}
kernels: u -= dt*laplace(k*laplace(u))
time: {dt: 0.002, steps: 11}
"""
