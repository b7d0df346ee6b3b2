# An island of 4 km with all its water: a river down the canyon, the ocean, and wakes on both.
terrain:
  procedural: {kind: island, seed: 7, size_m: 4096}
wind:
  cell_m: 64
  inflow: {speed_mps: 9, from_deg: 250}
river:
  cell_m: 8
  sources: [{position_m: [2250, 1590], discharge_m3ps: 40, radius_m: 12}]
  spin_up_s: 2400
ocean:
  swell: {height_m: 1, period_s: 11, from_deg: 200}
ripples: {}
