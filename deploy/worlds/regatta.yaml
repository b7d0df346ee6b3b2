# 256 m of sheltered sea in a west wind, for `leeward-regatta`. Its cells are small enough for a sail
# to cast a shadow.
name: regatta
terrain:
  procedural: {kind: flat, size_m: 256}
  sea_level_m: 10
wind:
  cell_m: 4
  ceiling_m: 64
  inflow: {speed_mps: 7, from_deg: 270, gustiness: 0.1}
ocean:
  resolution: 64
  weather: {speed_mps: 3}
ripples: {}
