network: tracer
scenes: [hulls, hulls, hulls, hulls, rods]
stations: [../../services/linewatch/stations/hulls, ../../services/linewatch/stations/rods]
seed: 5
steps: 40000
batch: 96
rate: 0.0025
patch_px: 384
long_share: 0.08
decoy_share: 0.25
uses: 4
clutter: 0.45
