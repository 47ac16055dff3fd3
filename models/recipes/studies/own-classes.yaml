# For your own photos: add --data DATASET.
version: 1
question: Is one model for all classes as good as one for each?
fixed:
  budget: 600 steps
grid:
  classes: [together, alone]
quick:
  fixed:
    budget: 150 steps
