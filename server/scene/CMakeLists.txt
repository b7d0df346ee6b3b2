leeward_library(leeward_scene
  SOURCES edit.cc influences.cc load_sink.cc migration.cc quota.cc rigid_body.cc scene.cc shapes.cc stored.cc
    volume_emitter.cc
  PUBLIC absl::flat_hash_map absl::statusor absl::str_format leeward_bodies leeward_store_proto leeward_wind_emitter
  PRIVATE absl::strings)
