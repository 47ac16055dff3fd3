# `make model-workpieces`. A fifth of the frames are for validation.
frames: 1000
seed: 31
steps: 2000
scale: 0.45
