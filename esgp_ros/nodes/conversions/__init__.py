"""To and from ROS messages."""
