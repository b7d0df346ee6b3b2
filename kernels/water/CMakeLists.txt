# The client links this too.
leeward_library(leeward_water SOURCES point.cc PUBLIC leeward_math)
