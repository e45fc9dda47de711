"""The logic of the learner and the generator, on endless streams of points."""
