"""A yes/no outcome that is written as two labels: which of them is the event."""

import pandas as pd

from knotlab import formats
from knotlab.errors import KnotlabError

from .terms import has_declared_order, labels, levels_of

# Pairs of (no, yes), whose direction holds however they are coded: surveys often have 1 = yes and 2 = no.
AFFIRMATIVE = {
    *(("no", "yes"), ("n", "y"), ("false", "true"), ("nein", "ja"), ("nee", "ja"), ("nej", "ja")),
    *(
        ("nei", "ja"),
        ("non", "oui"),
        ("no", "sí"),
        ("no", "si"),
        ("no", "sì"),
        ("não", "sim"),
        ("nie", "tak"),
    ),
    *(("ne", "ano"), ("ei", "kyllä"), ("нет", "да"), ("hayır", "evet"), ("nem", "igen"), ("否", "是")),
    *(
        ("falsch", "wahr"),
        ("faux", "vrai"),
        ("control", "case"),
        ("controls", "cases"),
        ("kontrolle", "fall"),
    ),
    *(("negative", "positive"), ("neg", "pos"), ("-", "+"), ("absent", "present"), ("absence", "presence")),
    *(("censored", "event"), ("none", "any"), ("none", "some"), ("never", "ever"), ("off", "on")),
}
# Pairs that are usually read in this direction, unless the file's codes say otherwise.
CUSTOMARY = {
    *(
        (living, dead)
        for living in ("alive", "survived", "lived", "living")
        for dead in ("dead", "died", "death")
    ),
    *(("alive", "deceased"), ("healthy", "sick"), ("healthy", "diseased"), ("healthy", "disease")),
    *(
        ("well", "ill"),
        ("normal", "abnormal"),
        ("benign", "malignant"),
        ("failure", "success"),
        ("fail", "pass"),
    ),
    *(("failed", "passed"), ("loss", "win"), ("lost", "won"), ("miss", "hit"), ("wrong", "right")),
    *(("rejected", "accepted"), ("rejected", "admitted"), ("denied", "approved"), ("stayed", "left")),
}
NEGATIONS = ("no", "not", "non", "un", "in", "dis", "did not", "didn't", "without", "never")
UNKNOWN = {
    "",
    "?",
    "unknown",
    "not known",
    "missing",
    "n/a",
    "don't know",
    "refused",
    "no answer",
    "unbekannt",
}


def _folded(label: str) -> str:
    return label.strip().casefold().replace("’", "'")


def _negates(no: str, yes: str) -> bool:
    """As "non-smoker" does "smoker"."""
    return no.endswith(yes) and no.removesuffix(yes).strip(" -_") in NEGATIONS


def two_labels(y: pd.Series) -> pd.Series | None:
    """`y` with one spelling of each label, and words such as "unknown" missing. None if that leaves more."""
    counts = y.value_counts()
    counts = counts[counts > 0]
    if len(counts) <= 2:
        return y
    if len(counts) > 20:
        return None
    spelling: dict[str, str] = {}
    for label in labels(counts.index.to_series()):  # the commonest first
        if _folded(label) not in UNKNOWN:
            spelling.setdefault(_folded(label), label)
    if len(spelling) != 2:
        return None
    kept = [level for level in levels_of(y) if level in spelling.values()]
    merged = labels(y).map({level: spelling.get(_folded(level)) for level in levels_of(y)})
    return merged.astype(pd.CategoricalDtype(kept, ordered=has_declared_order(y)))


def event_of(y: pd.Series, chosen: str | None = None) -> str:
    """The label whose probability is modelled: `chosen`, the obvious one, or else the second level."""
    levels = levels_of(y)
    if len(levels) != 2:
        remedy = "Filter the rows to two." if len(levels) > 2 else "Add rows with the other outcome."
        raise KnotlabError(
            f"A binomial outcome has two labels, and {y.name} has {len(levels):,}: "
            f"{formats.listing(levels)}. {remedy}"
        )
    if chosen is not None:
        if matches := [level for level in levels if _folded(level) == _folded(chosen)]:
            return chosen if chosen in matches else matches[0]
        raise KnotlabError(
            f"{y.name} is never “{chosen}”. Choose {formats.listing(levels, 'or')} as the event."
        )
    yes, no = map(_folded, levels)
    first_is_event = (no, yes) in AFFIRMATIVE or _negates(no, yes)
    if first_is_event or ((no, yes) in CUSTOMARY and not has_declared_order(y)):
        return levels[0]
    return levels[1]
