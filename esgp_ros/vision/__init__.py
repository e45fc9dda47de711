"""From a pair of camera images to a point in space."""
