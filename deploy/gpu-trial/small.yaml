# In place of the demo and the hills, in `gpu-trial --small`.
terrain:
  procedural: {kind: hills, size_m: 256, relief_m: 20}
wind: {cell_m: 32, ceiling_m: 256, spin_up: false, inflow: {speed_mps: 5}}
