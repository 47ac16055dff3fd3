# The hull paper's section 5.1: Q3 + 1.5 IQR over the diagonals of upright boxes, at any zoom.
version: 1
question: Does the paper's fence tell a long hull from normal ones?
experiment: heaps
score: false_alarms
fixed:
  count: 2000
  long: 2
  length_mm: 100
  frames: 10
grid:
  fence: [paper, frame]
  length: [diagonal, axis]
  zoom: [0.75, 1, 1.5]
quick:
  fixed:
    frames: 1
  grid:
    fence: [paper, frame]
    length: [diagonal, axis]
