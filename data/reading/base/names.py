"""The names of columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from .cells import Heading
from .notes import Notes
from .wording import quoted_list


def unique_names(texts: Iterable[str]) -> list[str]:
    """The names under which columns with these headings are read."""
    return list(name_columns([Heading(*pair) for pair in enumerate(texts, 1)], Notes()))


def filled_rightwards(texts: Iterable[str]) -> list[str]:
    """With each blank replaced by the nearest text on its left, as a merged cell would cover it."""
    filled = [""]
    for text in texts:
        filled.append(text or filled[-1])
    return filled[1:]


def name_columns(headings: list[Heading], notes: Notes) -> dict[str, Heading]:
    """A distinct, non-empty name for each heading."""
    tidy = [re.sub(r"\s*[\r\n\t]\s*", " ", unicodedata.normalize("NFC", h.text)).strip() for h in headings]
    taken, copies, named = set(tidy), Counter[str](), {}
    for heading, given in zip(headings, tidy, strict=True):
        name = stem = given or f"column {heading.number}"
        copies[stem] += 1
        if not given or copies[stem] > 1:
            while name in taken:
                copies[stem] = max(copies[stem], 2) + (name != stem)
                name = f"{stem} ({copies[stem]})"
        taken.add(name)
        named[name] = Heading(heading.number, given)
    if any(tidy) and (changed := [name for name, heading in named.items() if name != heading.text]):
        notes.add(f"Gave columns with a blank or repeated name the names {quoted_list(changed)}.")
    return named
