"""The maths of a skill, in unit-free coordinates and with time in steps. See docs/method.md."""
