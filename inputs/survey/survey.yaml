# A seismic survey: the shot of ../seismic_shot.yaml, fired from each of the 200 places in shots.csv,
# with the streamer towed behind it. From this folder:
#
#   halostep sweep survey.yaml --cases shots.csv
#
# The gather of shot N is /streamer/values in survey.out/case_N/probes.h5.
title: A survey over a salt dome
include: ../seismic_shot
parameters: {source_x: 2400}
probes:
  streamer:
    line: {from: [source_x - 100, 20], to: [source_x - 2100, 20], count: 101}
history:
  every: 100
  values:
    pressure_squared: integral(p^2)
checkpoint: none
images: null
