# The hull paper's figure 6, which goes to 200, and its heap of 2,000.
version: 1
question: How do missed and invented hulls grow with their number?
experiment: heaps
fixed:
  frames: 20
grid:
  count: [1, 10, 25, 50, 75, 100, 150, 200, 500, 1000, 2000]
quick:
  fixed:
    frames: 2
  grid:
    count: [1, 10, 50, 100, 200, 2000]
