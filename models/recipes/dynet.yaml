# An eighth of the paper's width and depth, for 3 minutes on one core. The paper's are 1 and 1,
# with 12,000 steps on a GPU.
width: 0.125
depth: 0.125
rpm: {seed: 13, steps: 235, batch: 6, rate: 0.005, uses: 12}
stsm: {seed: 14, steps: 313, batch: 6, rate: 0.005, uses: 12}
