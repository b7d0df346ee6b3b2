leeward_library(leeward_selftest SOURCES deform_trial.cc device_source.cc halo_trial.cc
    particle_trials.cc tile_trial.cc selftest.cc surface_trial.cc trials.cc volume_trials.cc water_trials.cc wind_trial.cc
  PUBLIC leeward_device PRIVATE leeward_ocean_device leeward_gas leeward_liquid leeward_mpm leeward_sph leeward_ripples leeward_river leeward_surface
    leeward_deform leeward_wind spdlog::spdlog)
