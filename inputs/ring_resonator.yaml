# Light in a silicon waveguide passes a ring. Part of the pulse crosses the gap and circles the ring,
# and some leaks back on each lap, so the probe at the far end sees the pulse and then its echoes.
# The guide runs on into the absorbing layer, as if it had no end.
# Scale it up with --set n=3200; the number of steps grows as n.
title: A ring resonator
include: maxwell2d
precision: float32
parameters:
  n: 400
  um: 1e-6
  frequency: c0/(1.55*um)
  duration: 3/frequency
  delay: 3*duration
  radius: 2.5*um
  width: 0.2*um                     # of the guide and of the ring
  gap: 0.1*um
  guide: -radius - width - gap      # the guide's y
  source_x: -3.2*um
  source_y: guide
  layer_cells: 20
grid:
  cells: [n, n]
  size: 8*um
  origin: -4*um
define:
  wavelet(time): sin(2*pi*frequency*(time - delay))*exp(-((time - delay)/duration)^2)
  # The share of a cell that lies in a strip, at this distance from its middle: it smooths the staircase.
  strip(offset): min(max(1/2 + (width/2 - abs(offset))/dx, 0), 1)
fields:
  eps_r:
    initial: 2.1 + (12.1 - 2.1)*(strip(y - guide) + strip(sqrt(x^2 + y^2) - radius))    # silica, silicon
time:
  end: 0.65e-12
probes:
  through: {of: Ez, at: [[3.2*um, guide]], every: 4}
images: {fields: Ez}
