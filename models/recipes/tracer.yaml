network: tracer
scenes: [hulls, hulls, hulls, rods]
stations: [../../services/linewatch/stations/hulls, ../../services/linewatch/stations/rods]
seed: 4
steps: 21000
batch: 96
rate: 0.0025
patch_px: 384
long_share: 0.06
decoy_share: 0.25
uses: 4
