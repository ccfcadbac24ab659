# A ball of gas at a hundred times the pressure around it bursts above the floor of a closed box. The shock
# leaves a hot, thin core behind it, and reflects from the floor. Mass and energy stay constant in history.csv.
# Scale it up with --set n=512; the number of steps grows as n. For WENO5, add --set weno=1.
title: Blast wave in a box
include: euler3d
precision: float32
parameters:
  n: 48
grid:
  cells: [n, n, n]
  size: 1
define:
  radius: sqrt((x - 0.5)^2 + (y - 0.5)^2 + (z - 0.25)^2)
  initial_p: 0.1 + 9.9*(1 - tanh((radius - 0.1)/(dx/2)))/2
time:
  end: 0.15
history:
  interval: 0.01
  values:
    mass: integral(rho)
    total_energy: integral(energy)
    highest_pressure: maximum(p)
