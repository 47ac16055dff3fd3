# The hull paper's table 9: 30 long hulls of each length, among 2,000.
version: 1
question: From what length is a long hull found in a heap, and how truly is it measured?
experiment: heaps
score: long_alarmed
fixed:
  count: 2000
  long: 1
  frames: 10
grid:
  length_mm: [65, 70, 75, 90, 100, 110, 120, 130, 140, 150, 160, 170, 180, 190, 200, 300, 400, 600]
quick:
  fixed:
    long: 4
    frames: 1
  grid:
    length_mm: [65, 75, 100, 200, 400, 600]
