# The fixed world of the load test: 2 km of hills in a gusty 10 m/s wind. Its cells are sized so
# that stepping takes about 0.3 of a core. Figures from different releases compare only while it
# stays as it is.
name: load-test
terrain:
  procedural: {kind: hills, seed: 3, size_m: 2048}
wind:
  cell_m: 16
  ceiling_m: 384
  levels: 1
  inflow: {speed_mps: 10, from_deg: 270, gustiness: 0.25, sway: 0.25}
