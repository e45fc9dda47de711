"""Readers for tables, bags and motion-capture files. None of them needs ROS."""
