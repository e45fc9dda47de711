"""Simulated tasks as tables: a cup carried to a tray, and a robot that meets a person's hand."""

from itertools import pairwise

import numpy as np


def legs(*places, steps=16, dwell=6):
    """Smoothly from each place to the next, with a dwell at each but the first."""
    progress = np.append((1 - np.cos(np.linspace(0, np.pi, steps))) / 2, np.ones(dwell))[:, None]
    places = np.array(places, float)
    return np.vstack([a + progress * (b - a) for a, b in pairwise(places)])


def layout(seed):
    random = np.random.default_rng(seed)
    cup, tray = random.uniform([[0.3, -0.3, 0], [0.3, 0.2, 0]], [[0.6, -0.1, 0], [0.6, 0.4, 0]])
    return {"cup": cup, "tray": tray}


def write_carries(path, seeds):
    def take(objects):
        hand = legs([0, 0, 0.2], *objects.values())
        return np.column_stack([hand, np.tile(np.ravel([*objects.values()]), (len(hand), 1))])

    return write_takes(path, [take(layout(seed)) for seed in seeds], ["hand", "cup", "tray"])


def write_handovers(path, seeds, markers=("person", "robot")):
    def take(offer):
        person, robot = legs([1, 0, 0.2], offer), legs([0, 0, 0.2], offer - [0.1, 0, 0])
        return np.column_stack([person, robot])[:, : 3 * len(markers)]

    return write_takes(path, [take(layout(seed)["tray"]) for seed in seeds], markers)


def write_takes(path, takes, markers):
    rows = [(n, i / 20, *point) for n, take in enumerate(takes) for i, point in enumerate(take)]
    names = [f"{marker}_{axis}" for marker in markers for axis in "xyz"]
    np.savetxt(path, rows, "%.9g", ",", header=",".join(["demo", "time", *names]), comments="")
    return str(path)
