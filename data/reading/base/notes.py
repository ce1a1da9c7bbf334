"""The account of how a file was read."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike


@dataclass(eq=False)
class Notes:
    """See `Table` for the meaning of a revision."""

    texts: list[str] = field(default_factory=list)
    skipped: dict[int, str] = field(default_factory=dict)
    revisions: list[str] = field(default_factory=list)
    revised_lines: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    def add(self, text: str, revision: bool = False) -> None:
        self.texts.append(text)
        if revision:
            self.revisions.append(text)

    def revise_lines(self, lines: ArrayLike) -> None:
        """Record rows of the file that are data for just one of this reader and format 1's."""
        self.revised_lines = np.union1d(self.revised_lines, lines).astype(np.int64)

    def extend(self, other: "Notes") -> None:
        self.texts += other.texts
        self.skipped |= other.skipped
        self.revisions += other.revisions
        self.revise_lines(other.revised_lines)
