# A marine seismic shot. The sound of an air gun goes down through water and sediment to a dome of
# salt, and a streamer of receivers records the direct wave, and then the echoes of the sea bed and
# of the dome. The shot gather is /streamer/values in probes.h5. The sea's surface reflects, and the
# other walls absorb. For a velocity model of your own, write `c: {initial: {file: speed.npy}}`.
# Scale it up with --set n=4800; the frequency and the number of steps grow as n.
title: A seismic shot over a salt dome
include: acoustic2d
precision: float32
parameters:
  n: 600
  c_max: 4500                       # in the salt. Lengths are in metres, and y is the depth
  frequency: 1500/(12*dx)           # 12 cells in a wavelength of the water
  source_x: 1500
  source_y: 20
  layer_cells: 20
  layer_y_low: 0
grid:
  cells: [n, n/2]
  spacing: 6000/n
define:
  sea_bed: 500 + 0.03*x
  top_of_salt: 2400 - 1200*exp(-((x - 3200)/800)^2)
fields:
  c:
    initial: where(y < sea_bed, 1500, where(y < top_of_salt, 1700 + 0.5*y, c_max))
time:
  end: 3
probes:
  streamer:
    of: p
    line: {from: [500, 20], to: [5500, 20], count: 251}
    every: 2
images: {fields: p, interval: 1}
