# Snow, sand, mud and jelly, and a spout that fills a hammock. Each patch is small and soft enough for
# one core, and sleeps once it has settled.
terrain:
  procedural: {kind: flat, size_m: 64}
splashes: {}    # Liquid may be poured anywhere.
volumes:
  - name: snow
    position_m: [28, 32, 0]
    size_m: [3.4, 2.6, 1]
    cell_m: 0.125
    mpm: {material: snow, youngs_modulus_pa: 40000, critical_compression: 0.05, hardening: 5}
    emitters:
      - {kind: matter, once: true, position_m: [0, 0, 0.125], shape: {box: {size_m: [3, 2.25, 0.25]}}}
      # A ball rolls across it, and leaves a track.
      - {kind: collider, name: ball, lifetime_s: 8, position_m: [-5, -1.5, 0.45], velocity_mps: [1, 0.3, 0],
         spin_radps: [-0.85, 2.85, 0], shape: {sphere: {radius_m: 0.35}}}
  - name: sand
    position_m: [32, 33, 0]
    size_m: [3, 3, 1.2]
    cell_m: 0.1
    mpm: {material: sand, youngs_modulus_pa: 200000}
    emitters:
      - {kind: matter, once: true, position_m: [0, 0, 0.4], shape: {box: {size_m: [0.8, 0.8, 0.8]}}}
  - name: mud
    position_m: [31, 29.6, 0]
    size_m: [2.8, 2.8, 1.6]
    cell_m: 0.1
    mpm: {material: mud}
    emitters:
      - {kind: matter, once: true, position_m: [0, 0, 0.5], shape: {sphere: {radius_m: 0.4}}}
  - name: jelly
    position_m: [34, 29.6, 0]
    size_m: [2, 2, 2]
    cell_m: 0.1
    mpm: {material: jelly}
    emitters:
      - {kind: matter, once: true, position_m: [0, 0, 0.8], turn_deg: [20, 10, 0], shape: {box: {size_m: [0.6, 0.6, 0.6]}}}
  - name: spout    # It has no size, so it has no box.
    position_m: [36, 33, 0]
    sph: {soak_s: 0.5}
    emitters:
      - {kind: liquid, position_m: [-0.6, 0, 2.2], velocity_mps: [1, 0, 0], shape: {sphere: {radius_m: 0.1}}}
deformables:
  - name: hammock
    position_m: [35.2, 32.3, 1.3]
    rotation_deg: [90, 0, 0]
    cloth: {grid: {width_m: 1.6, height_m: 1.4}, density_kgm2: 1, stretch_m_per_n: 0.0001}
    pins: [{name: west, side: left}, {name: east, side: right}]
