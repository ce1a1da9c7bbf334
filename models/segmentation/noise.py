"""A series' local scale and its wild values, judged from neighbouring values and so from no model."""

import numpy as np

from ..arrays import Array

SAMPLE = 4000  # values from which a typical size is taken
WILD = 2.5  # standard deviations from the median of five neighbours, beyond which a value is pulled in
QUIETEST = 0.5  # of the typical scale: a quiet stretch weighs no more than this allows
MAD_TO_SD = 1.4826


def typical_size(values: Array) -> float:
    """The standard deviation of most of these values about zero, or of all where most are zero."""
    sizes = np.abs(values[:: max(len(values) // SAMPLE, 1)])
    return float(MAD_TO_SD * np.median(sizes)) or float(np.sqrt(np.square(sizes).mean()))


def pseudo_residuals(y: Array, weights: Array) -> Array:
    """Each inner value less the mean of its neighbours, in units of its own noise (Gasser et al., 1986)."""
    variance = 1 / weights
    return (y[1:-1] - (y[:-2] + y[2:]) / 2) / np.sqrt(variance[1:-1] + (variance[:-2] + variance[2:]) / 4)


def local_scale(y: Array, weights: Array) -> Array:
    """How much noisier than the typical value each one is.

    It is a moving average of the pseudo-residuals' sizes, shrunk towards 1 by the share of its variation that
    chance would explain.
    """
    sizes = np.pad(np.abs(pseudo_residuals(y, weights)), 1, mode="edge")
    if not np.median(sizes):
        return np.ones(len(y))
    half_width = min(round(len(y) ** 0.65), len(y) - 1)
    kernel = half_width + 1 - np.abs(np.arange(-half_width, half_width + 1.0))
    mass = np.convolve(np.ones(len(y)), kernel)[half_width:-half_width]
    scale = np.full(len(y), np.median(sizes))
    for _ in range(3):  # a jump or a wild value counts for no more than a large ordinary one
        scale = np.convolve(np.minimum(sizes, 3 * scale), kernel)[half_width:-half_width] / mass
    logs = np.log(np.maximum(scale / scale.mean(), QUIETEST))
    chance = 1.2 * np.square(kernel).sum() / kernel.sum() ** 2
    return np.exp((logs - logs.mean()) * max(1 - chance / max(logs.var(), 1e-12), 0))


def without_spikes(y: Array, limit: Array | float) -> Array:
    """Hampel's filter: no value stays further than `limit` from the median of the five round it.

    One or two wild values are pulled in, and three in a row stay. Where the series is steep, the limit grows
    with its steps, so that a peak stays too.
    """
    limit = np.broadcast_to(limit, len(y))
    steep = np.flatnonzero(np.abs(np.diff(y)) > limit[1:])
    suspects = np.union1d(steep, steep + 1)
    if not len(suspects):
        return y
    last = len(y) - 1
    windows = y[last - np.abs(last - np.abs(suspects[:, None] + np.arange(-4, 5)))]  # mirrored at the ends
    middle = np.median(windows[:, 2:-2], axis=1)
    room = np.maximum(limit[suspects], 1.5 * np.sort(np.abs(np.diff(windows)), axis=1)[:, 3])
    cleaned = y.copy()
    cleaned[suspects] = np.clip(y[suspects], middle - room, middle + room)
    return cleaned
