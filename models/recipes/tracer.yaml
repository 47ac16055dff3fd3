network: tracer
scenes: [hulls, hulls, hulls, rods]
stations: [../../services/linewatch/stations/hulls, ../../services/linewatch/stations/rods]
seed: 3
steps: 14000
batch: 96
rate: 0.003
patch_px: 384
long_share: 0.1
decoy_share: 0.22
uses: 4
