# This game sails in real time, so a server that is short of a core leaves its boats with stale wind.
set_tests_properties(BodiesTest.AYachtBeatsUpwindClearOfItsOwnShadowAndSlowsOneToLeeward
  PROPERTIES RUN_SERIAL TRUE)
