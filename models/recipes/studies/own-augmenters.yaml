# For your own photos: add --data DATASET.
version: 1
question: Which augmentations help?
fixed:
  augment: false
  budget: 600 steps
grid:
  augmenters: [none, contrast, grid-blend, grey-blend, motion-blur, solarize, rotation, shear, clahe, canny,
    flip, elastic, scale, gaussian-blur, all]
quick:
  fixed:
    budget: 150 steps
