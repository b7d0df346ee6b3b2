leeward_library(leeward_graph
  SOURCES airspace.cc blend_plan.cc cell_graph.cc ground_survey.cc level_plan.cc link_table.cc
    run_map.cc
  PUBLIC leeward_math leeward_solids absl::flat_hash_map PRIVATE absl::flat_hash_set TBB::tbb)

leeward_library(leeward_sheet SOURCES sheet.cc sheet_share.cc
  PUBLIC leeward_device leeward_ranks absl::flat_hash_map)
leeward_kernels(leeward_sheet kernels.cc)
