# For your own photos: add --data DATASET.
version: 1
question: Does a filter help?
fixed:
  budget: 600 steps
grid:
  preprocess: [none, equalise, clahe, bilateral]
quick:
  fixed:
    budget: 150 steps
