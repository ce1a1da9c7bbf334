"""Break tests and sets where each subject has a curve of its own."""

import numpy as np
from scipy import stats

import knotlab

X, SUBJECT = np.tile(np.linspace(0, 10, 21), 16), np.repeat(np.arange(16), 21)


def fit(seed, change, count=1):
    """Subjects differ in level and in how much they bend, and the mean slope changes by `change` at 6."""
    random = np.random.default_rng(seed)
    level, bend, shift = random.normal(size=(3, 16))[:, SUBJECT]
    y = (
        level
        + (change + bend / 2) * np.maximum(X - 6, 0)
        + shift * np.sin(X) / 2
        + random.normal(0, 0.3, len(X))
    )
    return knotlab.fit({"x": X, "y": y, "id": SUBJECT}, "x", "y", "piecewise", find_knots=count, cluster="id")


def test_subjects_own_bends_are_not_taken_for_a_break():
    false = sum(fit(seed, 0).break_test()["p_value"] <= 0.05 for seed in range(80))
    assert false <= stats.binom.ppf(0.995, 80, 0.05)


def test_a_shared_break_is_found_and_its_set_covers():
    fits = [fit(seed, 1.5) for seed in range(60)]
    assert all(each.break_test()["p_value"] <= 0.05 for each in fits)
    missed = sum(not (sets := each.breakpoints()).lower[0] <= 6 <= sets.upper[0] for each in fits)
    assert missed <= stats.binom.ppf(0.995, 60, 0.05)
    assert len(fit(0, 1.5, "auto").summary()["knots"]) == 1
