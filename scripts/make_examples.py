"""Write the simulated recordings in `examples`. Run it from the repository's root."""

import numpy as np

from esgp_ros.sim.reaches import ReachStyle

RATE = 20.0


def write(path: str, people: range) -> None:
    rows = []
    for person in people:
        rng = np.random.default_rng(person)
        points = ReachStyle.random(rng).reach(rng, RATE)
        rows += [(person, step / RATE, *point) for step, point in enumerate(points)]
    formats = ["%d", "%.2f", "%.5f", "%.5f", "%.5f"]
    np.savetxt(path, rows, formats, ",", header="demo,time,x,y,z", comments="")


write("examples/reaches.csv", range(1, 7))
write("examples/new_reach.csv", range(7, 8))
