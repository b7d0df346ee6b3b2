# The client links the projection too.
leeward_library(leeward_projection SOURCES gusts.cc projection.cc PUBLIC leeward_math)

leeward_library(leeward_wind_emitter SOURCES emitter.cc PUBLIC leeward_math)
leeward_library(leeward_wind
  SOURCES bake.cc blender.cc brick_bake.cc cell_finder.cc cell_state.cc detail.cc detail_volume.cc device_graph.cc
    device_nest.cc doors.cc emitter_plan.cc field.cc graft.cc halo.cc listed_graph.cc mend.cc merge_clock.cc
    nested_solver.cc part_bake.cc passages.cc portal_bake.cc rebake.cc steady_maps.cc
    seam_bake.cc shut_graph.cc site.cc site_survey.cc sizing.cc solver.cc spin_up.cc tile_reader.cc
    updrafts.cc weather.cc
  PUBLIC leeward_codec leeward_device leeward_graph leeward_projection leeward_ranks
    leeward_wind_emitter absl::flat_hash_set
  PRIVATE TBB::tbb)
leeward_kernels(leeward_wind kernels.cc)
leeward_kernels(leeward_wind passes.cc)
