# 4 km of island with a ridge and a canyon, in a gusty west wind.
name: island
terrain:
  procedural: {kind: island, seed: 7, size_m: 4096}
wind:
  cell_m: 32
  ceiling_m: 896
  inflow: {speed_mps: 10, from_deg: 270, gustiness: 0.2, sway: 0.1}
