# The demo: a small island with a hamlet, a river through its canyon, a waterfall, a beacon and a flag.
terrain:
  procedural: {kind: island, seed: 7, size_m: 512, relief_m: 70}
  solids:
    - {name: cottage, mesh: cottage.obj, position_m: [98, 232, 4.6], rotation_deg: [0, 0, 100]}
    - {name: cottage, mesh: cottage.obj, position_m: [96, 248, 3.4], rotation_deg: [0, 0, 80]}
    - {name: cottage, mesh: cottage.obj, position_m: [108, 241, 10], rotation_deg: [0, 0, 10]}
    - {name: cottage, mesh: cottage.obj, position_m: [103, 264, 3.6], rotation_deg: [0, 0, 65]}
    - {name: cottage, mesh: cottage.obj, position_m: [116, 256, 10.2], rotation_deg: [0, 0, 95]}
    - {name: cottage, mesh: cottage.obj, position_m: [104, 282, 2.6], rotation_deg: [0, 0, 110]}
    - {name: lighthouse, capsule: {radius_m: 2.6, length_m: 24}, position_m: [72, 248, 9]}
    - {name: stone gallery, sphere: {radius_m: 3.8}, scale: [1, 1, 0.15], position_m: [72, 248, 18.5]}
    - {name: flagpole, capsule: {radius_m: 0.15, length_m: 12}, position_m: [72, 248, 28]}
    - {name: rock, sphere: {radius_m: 6}, scale: [1, 1, 0.3], position_m: [72, 248, 0]}
    - {name: beacon, box: {size_m: [4.5, 4.5, 5]}, position_m: [128, 146, 6.5], rotation_deg: [0, 0, 20]}
    - {name: flume, box: {size_m: [4.4, 20, 1]}, position_m: [146, 199, 21.5]}
    - {name: pier, box: {size_m: [3, 2, 16]}, position_m: [146, 192, 13]}
    - {name: mill house, mesh: cottage.obj, position_m: [146, 199, 23], rotation_deg: [0, 0, 90]}
    - {name: pier, box: {size_m: [3, 2, 8]}, position_m: [146, 198, 17]}
    - {name: wood, sphere: {radius_m: 34}, scale: [1, 1.5, 0.7], position_m: [152, 256, 20], drag_per_m: 0.01}
    - {name: wood, sphere: {radius_m: 40}, scale: [1.2, 1.3, 0.7], position_m: [150, 335, 10], drag_per_m: 0.01}
    - {name: wood, sphere: {radius_m: 32}, scale: [1.1, 1.2, 0.9], position_m: [168, 116, 18], drag_per_m: 0.01}
    - {name: wood, sphere: {radius_m: 50}, scale: [1.4, 0.9, 0.6], position_m: [330, 105, 10], drag_per_m: 0.01}
    - {name: wood, sphere: {radius_m: 50}, scale: [1, 1.3, 0.9], position_m: [350, 300, 15], drag_per_m: 0.01}
wind:
  cell_m: 8
  ceiling_m: 192
  inflow: {speed_mps: 7.5, from_deg: 205, gustiness: 0.25, sway: 0.1}
river:
  cell_m: 2
  sources: [{position_m: [262, 201], discharge_m3ps: 16, radius_m: 5}]
  spin_up_s: 240
ocean:
  resolution: 128
  size_m: 300
  swell: {height_m: 1.3, period_s: 7, from_deg: 250}
ripples: {cell_m: 0.75, reach_m: 45}
volumes:
  - name: waterfall
    position_m: [146, 184, 0]
    size_m: [13, 24, 26]
    cell_m: 0.64
    liquid: {}
    emitters:
      - {kind: liquid, position_m: [0, 8.6, 23.6], shape: {box: {size_m: [4.4, 3, 3.2]}}, velocity_mps: [0, -5.5, 0]}
  - name: beacon
    position_m: [132, 154, 4]
    size_m: [20, 28, 26]
    cell_m: 0.76
    gas: {cooling_s: 2.5, burn_s: 0.5, confinement_per_s: 2}
    emitters:
      - {kind: gas, fuel: 1.6, temperature_k: 900, position_m: [-4, -8, 6], shape: {box: {size_m: [3.6, 3.6, 2]}}, velocity_mps: [0, 0, 6]}
deformables:
  - {name: flag, position_m: [72, 248.2, 33.8], rotation_deg: [0, 0, 65], pins: [{side: left}],
     cloth: {grid: {width_m: 7.5, height_m: 4.5, rows: 10}}}
