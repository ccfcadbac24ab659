# Makes frames for filter.yaml: a bright disc crosses a noisy picture, and each step is saved.
title: A noisy camera
precision: float32
parameters: {n: 512, frames: 24}
grid: {cells: [n, n], size: 1}
fields: {picture: }
kernels: picture = ((x - 0.2 - 0.6*step/frames)^2 + (y - 0.5)^2 < 0.15^2) + 0.1*normal()
time: {steps: frames}
checkpoint: {every: 1, keep: frames}
