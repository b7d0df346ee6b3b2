# A town in fine cells, among hills in coarse ones, with a wood, a duct, an updraft and thermals.
terrain:
  procedural: {kind: hills, seed: 3, size_m: 2048, relief_m: 60}
  solids:
    - {name: hall, box: {size_m: [40, 64, 48]}, position_m: [980, 1000, 0], above_ground: true}
    - {name: tower, capsule: {radius_m: 14, length_m: 90}, position_m: [1000, 1100, 0], above_ground: true}
    - {name: barn, box: {size_m: [32, 48, 32]}, position_m: [1080, 930, 0], above_ground: true, rotation_deg: [0, 0, 30]}
    - {name: wood, box: {size_m: [200, 300, 60]}, position_m: [500, 1500, 0], above_ground: true, drag_per_m: 0.03}
wind:
  cell_m: 32
  ceiling_m: 700
  inflow: {speed_mps: 8, from_deg: 270}
  aloft:
    - {height_m: 500, veer_deg: 20}
  regions:
    - {name: town, position_m: [1040, 1020], size_m: [256, 256], cell_m: 8}
    - {name: chimney, position_m: [1500, 500, 120], above_ground: true, size_m: [96, 96, 240], updraft_mps: 5}
    - {name: fields, position_m: [1024, 1750], size_m: [1800, 400], thermals: {count: 2, radius_m: 80, height_m: 400}}
  portals:
    - name: vent
      from: {position_m: [940, 930, 8], above_ground: true, facing: [-1, 0, 0]}
      to: {position_m: [1030, 1000, 8], above_ground: true, facing: [0, 1, 0]}
      size_m: 16
      length_m: 100
      push_mps: 15
  detail: {cell_m: 1}
