leeward_library(leeward_layer_snapshot SOURCES layer_snapshot.cc PUBLIC absl::statusor absl::str_format)

leeward_library(leeward_layers
  SOURCES block_traffic.cc create_layers.cc home.cc mirrors.cc neighbours.cc places.cc saved_arrays.cc
    wind/advice.cc wind/bake_cache.cc wind/bake_file.cc wind/cell_choice.cc
    wind/controls.cc wind/detail_driver.cc wind/features.cc wind/graph_settings.cc wind/pushes.cc
    wind/settings.cc wind/snapshot.cc wind/tiles.cc wind/wind_layer.cc
    deformables/deformable.cc deformables/deformable_layer.cc deformables/forms.cc deformables/roster.cc
    deformables/settings.cc deformables/tiles.cc
    ocean/ocean_layer.cc ocean/sea_source.cc ocean/settings.cc ocean/swell_layer.cc ripples/ripple_layer.cc
    river/lakes.cc river/river_layer.cc river/settings.cc river/start.cc river/tiles.cc
    volumes/emitters.cc volumes/export.cc volumes/particle_settings.cc volumes/roster.cc volumes/settings.cc
    volumes/splashes.cc volumes/surroundings.cc volumes/tiles.cc volumes/volume.cc volumes/volume_layer.cc
    water/emitters.cc water/sheet_layer.cc water/surface_tiles.cc
    wetness/baked_mesh.cc wetness/instance.cc wetness/settings.cc wetness/shelter.cc wetness/splashes.cc
    wetness/tiles.cc wetness/wetness_layer.cc
  PUBLIC leeward_assets leeward_layer_snapshot leeward_proto leeward_wind
  PRIVATE leeward_codec leeward_gas leeward_liquid leeward_ocean_device leeward_ripples leeward_river leeward_storage leeward_store_proto
    leeward_deform leeward_mpm leeward_sph leeward_surface)
