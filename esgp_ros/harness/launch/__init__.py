"""What the launch files start. Only `actions` needs ROS's launch packages."""
