"""Spaces, quaternions and rigid transforms."""
