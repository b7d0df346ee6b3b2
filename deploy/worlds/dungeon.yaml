# A world with no terrain: rooms and the openings between them. docs/graphs.md explains it.
#
#                                               chimney
#                                                  |
#                                                flue
#                                                  |
#                            bellows > tuyere -- forge -- gallery
#                               |                            |
#                               |                          stair
#                               |                            |
#   mouth -- tunnel -- gate -- hall --------------------- passage
#                               |
#                             crypt -- vault
name: dungeon
wind:
  inflow: {speed_mps: 6, from_deg: 270, gustiness: 0.2, sway: 0.1}
  graph:
    cells:
      - {name: mouth, volume_m3: 200, outside: true}
      - {name: tunnel, volume_m3: 90, wall_m2: 120}
      - {name: gate, volume_m3: 30}                 # A collider here shuts it.
      - {name: hall, volume_m3: 600}
      - {name: passage, volume_m3: 60, wall_m2: 100}
      - {name: stair, volume_m3: 60, wall_m2: 100}
      - {name: gallery, volume_m3: 150}
      - {name: forge, volume_m3: 200}
      - {name: bellows, volume_m3: 30}
      - {name: tuyere, volume_m3: 20}
      - {name: flue, volume_m3: 40, wall_m2: 80}
      - {name: chimney, volume_m3: 200, outside: true}
      - {name: crypt, volume_m3: 120}
      - {name: vault, volume_m3: 60}                # A dead end, where the air stays still.
    connections:
      - {from: mouth, to: tunnel, area_m2: 9}
      - {from: tunnel, to: gate, area_m2: 6}
      - {from: gate, to: hall, area_m2: 6}
      - {from: hall, to: passage, area_m2: 5}
      # The passage bends north, and air that went along its x goes on along the stair's.
      - {from: passage, to: stair, area_m2: 5}
      # The gallery has the forge's axes, in which the stair's x is y.
      - {from: stair, to: gallery, area_m2: 5, rotation_deg: [0, 0, 90], direction: [0, 1, 0]}
      - {from: gallery, to: forge, area_m2: 5, direction: [-1, 0, 0]}
      - {from: hall, to: bellows, area_m2: 1, direction: [0, 1, 0]}
      - {from: bellows, to: tuyere, area_m2: 1, push_mps: 6}
      - {from: tuyere, to: forge, area_m2: 1}
      - {from: forge, to: flue, area_m2: 4, direction: [0, 0, 1]}
      - {from: flue, to: chimney, area_m2: 4, direction: [0, 0, 1]}
      - {from: hall, to: crypt, area_m2: 3, direction: [0, -1, 0]}
      - {from: crypt, to: vault, area_m2: 2}
