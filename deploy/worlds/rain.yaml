# Three cottages to splash: with water, with mud and with paint. Rain wets the first.
terrain:
  procedural: {kind: flat, size_m: 128}
wind:
  cell_m: 8
  ceiling_m: 64
  inflow: {speed_mps: 5, from_deg: 200}
wetness:
  surfaces:
    - {name: west, mesh: cottage.obj, position_m: [52, 64, 0], resolution: 512}
    - {name: middle, mesh: cottage.obj, position_m: [64, 64, 0], resolution: 512, material: {preset: mud}}
    - name: east
      mesh: cottage.obj
      position_m: [76, 64, 0]
      rotation_deg: [0, 0, -30]
      resolution: 512
      material:
        preset: paint
        # Another solver passed 20% a tenth of a second on 5 cm texels.
        geometry_transfer_factor: 0.2
        tuned_at: {spacing_m: 0.05, step_s: 0.1}
