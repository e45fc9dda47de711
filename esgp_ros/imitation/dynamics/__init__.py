"""The maths of a skill. Positions are chart coordinates, and time is counted in steps."""
