# An electromagnetic pulse rings in a closed metal box, 50 by 40 by 30 mm, by Yee's scheme.
# E lies on the edges of the cells and B on their faces. `stagger` says so, and `sdiff` differences
# across half a cell each way, so the curls are written as in a textbook, with no indices.
# Scale it up with --set n=640 (a multiple of 5); the number of steps grows as n.
title: A pulse in a conducting cavity
parameters:
  n: 80
  c: 299792458                      # the speed of light, in m/s
  width: 0.004                      # the radius of the pulse, in metres
grid:
  cells: [n, 4*n/5, 3*n/5]
  spacing: 0.05/n
  origin: [-0.02, -0.02, -0.015]    # the pulse starts at 0, which is 5 mm off the middle in x
fields:
  # E circles the z axis. As the difference of a stream function it has no divergence on the grid,
  # so the box holds no charge, and no static field is left behind.
  Ex:
    stagger: [y, z]
    initial: width*sdiff(exp(-(x^2 + y^2 + z^2)/width^2), y)
    units: V/m
  Ey:
    stagger: [x, z]
    initial: -width*sdiff(exp(-(x^2 + y^2 + z^2)/width^2), x)
    units: V/m
  Ez: {stagger: [x, y], units: V/m}
  Bx: {stagger: x, units: T}
  By: {stagger: y, units: T}
  Bz: {stagger: z, units: T}
# A perfect conductor. `value` holds the points that lie on a wall, and those are just the components
# that must vanish there: tangential E and normal B.
boundary: {value: 0}
kernels:
  # B is half a step behind E: it catches up and passes it, and then E does the same.
  - name: faraday
    do: |
      Bx -= dt*(sdiff(Ez, y) - sdiff(Ey, z))
      By -= dt*(sdiff(Ex, z) - sdiff(Ez, x))
      Bz -= dt*(sdiff(Ey, x) - sdiff(Ex, y))
  - name: ampere
    do: |
      Ex += dt*c^2*(sdiff(Bz, y) - sdiff(By, z))
      Ey += dt*c^2*(sdiff(Bx, z) - sdiff(Bz, x))
      Ez += dt*c^2*(sdiff(By, x) - sdiff(Bx, y))
time:
  dt: 0.99*dx/(c*sqrt(3))           # just inside Courant's limit
  end: 5e-10
