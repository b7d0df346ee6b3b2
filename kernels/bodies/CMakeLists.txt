# The client links this too.
leeward_library(leeward_bodies SOURCES foil.cc hull.cc loads.cc probes.cc PUBLIC leeward_water)
