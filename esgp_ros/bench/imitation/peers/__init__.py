"""The methods that a lab would otherwise use, each set up to finish a motion from its prefix."""
