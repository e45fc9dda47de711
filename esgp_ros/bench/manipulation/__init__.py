"""Skills with objects, on the simulated tasks of Meta-World."""
