"""From a forecast to joint motion: kinematics, limits and execution."""
