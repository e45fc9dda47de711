"""The way of one leg of a plan past obstacles: a search picks the side, and a fit smooths it."""
