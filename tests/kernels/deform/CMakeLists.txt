leeward_test(deform_physics_test LABELS physics SOURCES air_test.cc chain_test.cc cloth_test.cc contact_test.cc
  mesh_form_test.cc soft_test.cc LIBRARIES leeward_assets leeward_deform)
leeward_test(skin_codec_test LABELS unit SOURCES codec_test.cc LIBRARIES absl::strings leeward_skin_codec)
