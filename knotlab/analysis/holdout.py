"""Which rows are held out for testing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from knotlab.data.reading import Origin
from knotlab.models.arrays import Array


@dataclass(frozen=True)
class ListedSplit:
    """The test rows of an analysis from format 1. They hold until its share, seed or kind changes."""

    share: float
    seed: int
    by_time: bool
    rows: tuple[int, ...]  # positions in the table


@dataclass(frozen=True)
class Split:
    share: float = 0.0
    seed: int = 1
    origin: Origin | None = None  # of a table that is an extract of another
    listed: ListedSplit | None = None

    def test_rows(self, size: int, times: Array | None = None) -> Array:
        """True for the test rows among all `size` rows of the table, whether or not they can be used.

        The draw depends on nothing else, so that leaving a row out moves no other. A series gives its
        `times`, NaN outside it, and is tested on the last of them.
        """
        test, listed = np.zeros(size, dtype=bool), self.listed
        if not self.share:
            return test
        if listed and (listed.share, listed.seed, listed.by_time) == (
            self.share,
            self.seed,
            times is not None,
        ):
            test[[row for row in listed.rows if 0 <= row < size]] = True
        elif times is not None:
            known = np.sort(times[np.isfinite(times)])
            if count := round(self.share * len(known)):
                test = times >= known[-count]
        else:
            origin = self.origin or Origin(size, np.arange(size))
            test = np.zeros(origin.size, dtype=bool)
            count = round(self.share * origin.size)
            test[np.random.default_rng(self.seed).choice(origin.size, count, replace=False)] = True
            test = test[origin.positions]
        return test

    def test_subjects(self, subjects: pd.Series, within: Array) -> Array:
        """True for every row of a share of the subjects that have a row `within` the filters."""
        codes, seen = pd.factorize(subjects.where(within), sort=True)
        count = min(max(round(self.share * len(seen)), 1), len(seen)) if self.share else 0
        return np.isin(codes, np.random.default_rng(self.seed).choice(len(seen), count, replace=False))
