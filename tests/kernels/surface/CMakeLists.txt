leeward_test(film_physics_test LABELS physics SOURCES transport_test.cc LIBRARIES leeward_assets leeward_surface)
leeward_test(surface_test LABELS unit SOURCES bake_test.cc texture_test.cc LIBRARIES absl::strings leeward_surface)
