# The world that the GPU trial serves: 4 km of generated hills, in 1.9 million cells.
terrain:
  procedural: {kind: hills, seed: 3, size_m: 4096, relief_m: 200}
wind:
  cell_m: 8
  ceiling_m: 768
  inflow: {speed_mps: 10, from_deg: 270, gustiness: 0.25, sway: 0.25}
