"""Dynamic time warping, with a price on each change of pace."""

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.model.curves import running_sum, squared_norm

FINENESS = 4
# A path may stand still, or go at up to three times its reference's pace.
_STRIDES = np.arange(3 * FINENESS + 1)
# Two points match if the paths also agree this much progress ahead.
_LOOK_AHEAD = 0.05


def warps(paths: Array, references: Array, stiffness: float) -> Array:
    """(k, nodes) the progress of each path at each node of its reference (k, nodes, d).

    `paths` are even in progress, with `FINENESS` cells to each node.
    """
    count, cells, _ = paths.shape
    nodes = references.shape[1]
    own, wanted = (
        np.concatenate([one, _LOOK_AHEAD * one.shape[1] * np.gradient(one, axis=1)], axis=2)
        for one in (paths, references)
    )
    penalties = stiffness * (_STRIDES / FINENESS - 1) ** 2
    totals = np.full((count, _STRIDES[-1] + cells), np.inf)
    totals[:, _STRIDES[-1]] = 0
    # A view: earlier[stride] is the total of the cell that lies so far back.
    earlier = np.lib.stride_tricks.sliding_window_view(totals, cells, axis=1)[:, ::-1]
    history = []
    for node in range(1, nodes):
        history.append(totals.copy())
        best = (earlier + penalties[:, None]).min(axis=1)
        totals[:, _STRIDES[-1] :] = best + np.sqrt(squared_norm(own - wanted[:, node, None]))
    cell, strides = np.full(count, _STRIDES[-1] + cells - 1), []
    for before in reversed(history):
        options = np.take_along_axis(before, cell[:, None] - _STRIDES, axis=1) + penalties
        strides.append(options.round(9).argmin(axis=1))
        cell -= strides[-1]
    return running_sum(np.transpose(strides[::-1]) / (cells - 1))
