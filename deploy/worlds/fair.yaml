# One of each kind of deformable, in a breeze.
terrain:
  procedural: {kind: flat, size_m: 128}
  solids:
    - {name: pole, capsule: {radius_m: 0.06, length_m: 10}, position_m: [58, 66, 0]}
    - {name: pole, capsule: {radius_m: 0.06, length_m: 7}, position_m: [62, 67, 0]}
    - {name: pole, capsule: {radius_m: 0.06, length_m: 7}, position_m: [69, 67, 0]}
    - {name: stone, sphere: {radius_m: 0.7}, position_m: [62, 63, 0.7]}
wind:
  cell_m: 8
  ceiling_m: 64
  inflow: {speed_mps: 7, from_deg: 260}
deformables:
  - {name: flag, position_m: [58.08, 66, 5], cloth: {grid: {width_m: 2.4, height_m: 1.5}}, pins: [{name: pole, side: left}]}
  - name: line
    position_m: [62.08, 67, 3.4]
    rope: {end_m: [6.84, 0, 0], length_m: 7.4, radius_m: 0.02}
    pins: [{side: start}, {name: cleat, side: end}]
  - name: banner    # Drag it hard, and it tears.
    position_m: [64, 66, 2.4]
    cloth: {grid: {width_m: 3, height_m: 1.6, columns: 24, rows: 13}, density_kgm2: 0.6}
    pins: [{side: top}]
    tear_n: 60
  - name: cover
    position_m: [60.8, 61.8, 1.6]
    rotation_deg: [90, 0, 0]
    cloth: {grid: {width_m: 2.4, height_m: 2.4, columns: 24, rows: 24}, density_kgm2: 2}
    friction: 1.5
    self_collision: true
  - {name: wig, position_m: [59.5, 63, 1.6], hair: {strands: 80, scalp_radius_m: 0.2, length_m: 0.8}}
  - {name: jelly, position_m: [65, 62.5, 2], soft: {sphere: {radius_m: 0.6}, youngs_modulus_pa: 60000}}
  - {name: clay, position_m: [67.5, 63, 2], rotation_deg: [30, 30, 0], soft: {box: {size_m: [1, 1, 1]}, yield_pa: 15000}}
