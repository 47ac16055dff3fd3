# For your own photos: add --data DATASET.
version: 1
question: How many photos are enough?
fixed:
  budget: 600 steps
grid:
  images: [12%, 25%, 50%, 100%]
quick:
  fixed:
    budget: 150 steps
