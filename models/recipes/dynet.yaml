# A quarter of the paper's width and depth, for minutes on one core. The paper's are 1 and 1,
# with 12,000 steps on a GPU.
width: 0.25
depth: 0.25
rpm: {seed: 13, steps: 800, batch: 6, rate: 0.003, uses: 12}
stsm: {seed: 14, steps: 1000, batch: 6, rate: 0.003, uses: 8}
