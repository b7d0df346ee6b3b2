# A tank that bursts after three seconds, and a shed on fire in a breeze.
terrain:
  procedural: {kind: flat, size_m: 128}
  solids:
    - {name: crate, box: {size_m: [1, 1.2, 1.2]}, position_m: [41.5, 64, 0.6], rotation_deg: [0, 0, 25]}
    - {name: shed, box: {size_m: [3, 3, 2.4]}, position_m: [68, 64, 1.2]}
wind:
  cell_m: 8
  inflow: {speed_mps: 2.5, from_deg: 270}
volumes:
  - name: tank
    position_m: [40, 64, 0]
    size_m: [8, 4, 4]
    cell_m: 0.16
    walls: tank
    liquid: {}
    emitters:
      # Positions count from the middle of the volume's floor.
      - {kind: liquid, once: true, position_m: [-3, 0, 1.4], shape: {box: {size_m: [2, 4, 2.8]}}}
      - {kind: collider, name: side, lifetime_s: 3, position_m: [-1.85, 0, 2], shape: {box: {size_m: [0.3, 5, 5]}}}
  - name: fire
    position_m: [70, 64, 0]
    size_m: [12, 9, 14]
    cell_m: 0.36
    gas: {}
    emitters:
      - {kind: gas, fuel: 1, temperature_k: 700, position_m: [-2, 0, 2.8], shape: {box: {size_m: [2, 2, 0.6]}}}
