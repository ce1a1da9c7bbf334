"""The names of columns."""

import re
import unicodedata
from collections import Counter

from .wording import quoted_list


def unique_names(names: dict[int, str], notes: list[str]) -> list[str]:
    """Distinct, non-empty names for columns keyed by their number in the file."""
    tidy = [re.sub(r"\s*[\r\n\t]\s*", " ", unicodedata.normalize("NFC", n)).strip() for n in names.values()]
    taken, copies, result = set(tidy), Counter[str](), []
    for number, given in zip(names, tidy, strict=True):
        name = stem = given or f"column {number}"
        copies[stem] += 1
        if not given or copies[stem] > 1:
            while name in taken:
                copies[stem] = max(copies[stem], 2) + (name != stem)
                name = f"{stem} ({copies[stem]})"
        taken.add(name)
        result.append(name)
    if any(tidy) and (changed := [new for new, old in zip(result, tidy, strict=True) if new != old]):
        notes.append(f"Gave columns with a blank or repeated name the names {quoted_list(changed)}.")
    return result
