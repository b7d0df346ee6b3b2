leeward_test(wind_test LABELS unit SOURCES conservation_test.cc forcing_test.cc sampling_test.cc
  LIBRARIES test_scenes)
# These take the same code paths for many more steps, which the sanitizers would make very slow.
leeward_test(wind_physics_test LABELS physics SOURCES actuator_test.cc buildings_test.cc doors_test.cc
  levels_test.cc physics_test.cc stress_test.cc wakes_test.cc LIBRARIES test_scenes absl::str_format)

add_test(NAME Lanes.ShareNoCodeAcrossInstructionSets
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_lane_symbols.sh $<TARGET_FILE:leeward_wind>
    $<TARGET_FILE:leeward_sheet> $<TARGET_FILE:leeward_river> $<TARGET_FILE:leeward_ripples>
    $<TARGET_FILE:leeward_ocean> $<TARGET_FILE:leeward_ocean_device> $<TARGET_FILE:leeward_grid>
    $<TARGET_FILE:leeward_particles> $<TARGET_FILE:leeward_liquid> $<TARGET_FILE:leeward_gas>)
