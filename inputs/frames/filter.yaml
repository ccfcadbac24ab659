# Takes the noise out of a picture and keeps its edges, by Perona and Malik's diffusion. A sweep filters
# each frame of a stream as its name arrives, on whichever GPU is free. From this folder:
#
#   halostep run camera.yaml
#   { echo fields.picture.initial.file; ls camera.out/checkpoint_*; } |
#       halostep sweep filter.yaml --cases -
#
# Frame N comes out as /picture in filter.out/case_N/latest.h5. A frame may be HDF5 or .npy.
title: An edge-preserving filter
precision: float32
parameters:
  n: 512
  edge: 0.15                        # a jump that is larger is kept
grid: {cells: [n, n]}
boundary: extend
define:
  flux(jump): jump/(1 + (jump/edge)^2)
fields:
  picture: {initial: {file: frame.npy}}
kernels: picture += dt*(sdiff(flux(sdiff(picture, x)), x) + sdiff(flux(sdiff(picture, y)), y))
time: {dt: 0.2, steps: 40}
history:
  every: 40
  values:
    brightness: mean(picture)
    roughness: sqrt(mean(laplace(picture)^2))
