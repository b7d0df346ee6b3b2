# A start for a world of your own. docs/worlds.md lists every key.
name: mine
terrain:
  file: heightmap.tif       # Or .asc, .hgt, .xyz, .png, .exr or .r16, beside this file.
  # spacing_m: 30           # PNG and RAW need these two.
  # height_range_m: [945, 2023]
  # sea_level_m: 0
wind:
  # cell_m: 60              # By default, the longer side has up to 128 cells.
  inflow: {speed_mps: 10, from_deg: 270}
