# 1 km of open sea in a gusty wind, for `leeward load --greedy`. Every player is afloat, and the
# ripples reach far offshore.
name: open-sea
terrain:
  procedural: {kind: flat, size_m: 1024}
  sea_level_m: 20
wind:
  cell_m: 16
  ceiling_m: 256
  levels: 1
  inflow: {speed_mps: 10, from_deg: 270, gustiness: 0.25, sway: 0.25}
  detail: {cell_m: 4, max_volumes: 2}
ocean:
  resolution: 64
ripples: {cell_m: 2}
