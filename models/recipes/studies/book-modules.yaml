# The book paper's table 3. `ladder` is the shipped station, to compare with.
version: 1
question: What do DYNet's region network (RPM) and noise filter (NRAM) add?
experiment: dynet-modules
repeats: 1
fixed:
  model: dynet
  steps: 12000
  batch: 16
  books: 835
grid:
  modules: [STSM, "NRAM, STSM", "RPM, STSM", "RPM, NRAM, STSM", ladder]
  condition: ["lit, low noise", "lit, high noise", "unlit, low noise", "unlit, high noise"]
quick:
  fixed:
    model: dynet-eighth
    steps: 200
    batch: 6
    books: 8
