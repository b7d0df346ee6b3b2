# The client links this too.
leeward_library(leeward_water SOURCES buoyancy.cc point.cc PUBLIC leeward_math)
