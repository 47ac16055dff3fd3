network: tracer
scenes: [hulls, hulls, hulls, rods]
stations: [../../services/linewatch/stations/hulls, ../../services/linewatch/stations/rods]
seed: 3
steps: 20000
batch: 96
rate: 0.003
patch_px: 384
long_share: 0.05
decoy_share: 0.25
uses: 4
