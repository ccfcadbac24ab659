# A reservoir 2 m deep bursts onto a dry plain with three mounds. The flood covers the two small ones, parts
# around the large one, and meets again behind it. The volume in history.csv stays constant.
# Scale it up with --set n=4000; the number of steps grows as n.
title: Dam break over three mounds
include: shallow_water2d
parameters:
  n: 300
  manning: 0.018
grid:
  cells: [n, floor(0.4*n)]
  size: [75, 30]                    # metres
define:
  mound(x0, y0, height, radius): height*(1 - sqrt((x - x0)^2 + (y - y0)^2)/radius)
  initial_level: where(x < 16, 2, 0)
fields:
  bed:
    initial: max(0, mound(30, 6, 1, 8), mound(30, 24, 1, 8), mound(47.5, 15, 3, 10))
time:
  end: 15                           # seconds
history:
  interval: 0.5
  values:
    volume: integral(h)
    flooded_area: integral(h > 0.01)
    fastest: maximum(sqrt(u^2 + v^2))
probes:
  gauge: {of: h, at: [62, 15]}      # behind the large mound
images: {fields: h, interval: 5}
