"""What `knotlab fit` prints: one record of a fit, as JSON or as text."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from knotlab.glossary import label
from knotlab.models.estimators import ESTIMATORS
from knotlab.models.observations.families import FAMILIES
from knotlab.models.shapes import SHAPES
from knotlab.result import Fit

from . import formats


@dataclass(frozen=True)
class Extras:
    """What the command line asks for beyond the fit."""

    cv: int | None = None
    select: str | None = None
    changes: bool = False
    diagnose: bool = False
    predict: pd.DataFrame | None = None
    forecast: int | None = None
    contrast: list[str] | None = None
    reference: str | None = None
    average_slope: list[str] | None = None
    effect: list[str] | None = None
    peak: str | None = None
    inverse: str | None = None
    shape_tests: bool = False
    vcov: bool = False


def _questions(fit: Fit, extras: Extras) -> dict[str, Any]:
    """A table for each question, and then every answer in words."""
    tables, asked = {}, list[tuple[Any, ...]]()
    if extras.contrast:
        tables["contrast"] = fit.contrast(extras.contrast, extras.reference)
        asked += [("contrast", x, extras.reference) for x in extras.contrast]
    if extras.average_slope:
        tables["average_slope"] = fit.average_slope(extras.average_slope[0], extras.average_slope[1])
        asked.append(("average_slope", *extras.average_slope))
    if extras.effect:
        tables["effect"] = fit.effect(extras.effect)
        asked += [("effect", x) for x in extras.effect]
    if extras.peak:
        tables["peak"] = fit.peak(extras.peak)
        asked.append(("peak" if extras.peak == "max" else "trough",))
    if extras.inverse is not None:
        tables["inverse"] = fit.inverse(extras.inverse)
        asked.append(("inverse", extras.inverse))
    if extras.shape_tests:
        tables["shape_tests"] = fit.shape_tests()
    if extras.vcov:
        tables["vcov"] = fit.vcov().reset_index(names="", allow_duplicates=True)
    return tables | ({"answers": [fit.ask(*each) for each in asked]} if asked else {})


def record(fit: Fit, options: Mapping[str, Any], extras: Extras) -> dict[str, Any]:
    """`options` are the arguments that made the fit."""
    options = {
        **options,
        **{key: fit.options[key] for key in ("model", "x", "y", "group") if key in fit.options},
    }
    shape, searched = SHAPES[options["model"]], "find_knots" in options and fit.has_break_test
    sections = {
        "terms": fit.ratios if FAMILIES[fit.options.get("family", "gaussian")].ratio else fit.terms,
        "segments": fit.summary()["knots"] and fit.has_segments and fit.segments,
        "plateau": "flat" in options and fit.plateau,
        "smooths": ESTIMATORS[shape.estimator].smooths and fit.smooths,
        "knot_test": searched and options.get("separate") and fit.knot_test,
        "breakpoints": searched and fit.breakpoints,
        "break_test": searched and fit.break_test,
        "knot_counts": searched
        and options["find_knots"] == "auto"
        and not options.get("separate")
        and fit.knot_counts,
        "group_test": "group" in options and fit.group_test,
        "test": options.get("holdout") and fit.score,
        "cross_validation": extras.cv is not None and (lambda: fit.cross_validate(extras.cv or 0)),
        "selection": extras.select and (lambda: fit.select_features(extras.select or "")),
        "changes": extras.changes and fit.changes,
        "findings": extras.diagnose and fit.findings,
        "predictions": extras.predict is not None and (lambda: fit.prediction_table(extras.predict)),
        "forecast": extras.forecast is not None and (lambda: fit.forecast(extras.forecast or 0)),
    }
    content = {key: options[key] for key in ("model", "x", "y")}
    content |= {"equation": fit.equation(), "formulas": fit.formulas(), "summary": fit.summary()}
    content |= {name: compute() for name, compute in sections.items() if callable(compute)}
    if "changes" in content:  # its table is a section of its own
        content["each_change"] = content["changes"].pop("changes")
    return plain(content | _questions(fit, extras) | {"notes": fit.notes})


def plain(value: Any) -> Any:
    """`value` in the types of JSON, with null for what is not defined."""
    if isinstance(value, pd.DataFrame):
        return plain(value.to_dict("records"))
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, pd.Timestamp):
        return value.isoformat().removesuffix("T00:00:00")
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    return formats.number(value, 7) if value is None or isinstance(value, float) else str(value)


def as_text(content: dict[str, Any]) -> str:
    parts = [f"{SHAPES[content['model']].label}: {content['y']} on {content['x']}", content["equation"]]
    for name, section in content.items():
        if isinstance(section, dict):
            lines = [
                f"{label(key):<16}{_shown(value)}"
                for key, value in section.items()
                if value not in (None, [])
            ]
        elif isinstance(section, list) and section and isinstance(section[0], dict):
            lines = (
                pd.DataFrame(section, dtype=object)
                .dropna(axis=1, how="all")
                .map(_shown)
                .to_string(index=False)
                .splitlines()
            )
        else:
            lines = section if isinstance(section, list) else []
        if lines:
            parts.append("\n  ".join([name.replace("_", " ").capitalize(), *lines]))
    return "\n\n".join(parts)
