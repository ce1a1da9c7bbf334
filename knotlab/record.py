"""What `knotlab fit` prints: one record of a fit, as JSON or as text."""

import math
from collections.abc import Iterator, Mapping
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


def _model_sections(fit: Fit, options: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """What this kind of model has to show."""
    yield "terms", fit.ratios() if FAMILIES[fit.options.get("family", "gaussian")].ratio else fit.terms()
    if fit.summary()["knots"] and fit.has_segments:
        yield "segments", fit.segments()
    if "flat" in options:
        yield "plateau", fit.plateau()
    if ESTIMATORS[SHAPES[options["model"]].estimator].smooths:
        yield "smooths", fit.smooths()
    if "find_knots" in options and fit.has_break_test:
        if options.get("separate"):
            yield "knot_test", fit.knot_test()
        yield "breakpoints", fit.breakpoints()
        yield "break_test", fit.break_test()
        if options["find_knots"] == "auto" and not options.get("separate"):
            yield "knot_counts", fit.knot_counts()
    if "group" in options:
        yield "group_test", fit.group_test()
    if options.get("holdout"):
        yield "test", fit.score()


def _extra_sections(fit: Fit, extras: Extras) -> Iterator[tuple[str, Any]]:
    if extras.cv is not None:
        yield "cross_validation", fit.cross_validate(extras.cv)
    if extras.select:
        yield "selection", fit.select_features(extras.select)
    if extras.changes:
        changes = fit.changes()
        table = changes.pop("changes")
        yield "changes", changes
        yield "each_change", table
    if extras.diagnose:
        yield "findings", fit.findings()
    if extras.predict is not None:
        yield "predictions", fit.prediction_table(extras.predict)
    if extras.forecast is not None:
        yield "forecast", fit.forecast(extras.forecast)


def record(fit: Fit, options: Mapping[str, Any], extras: Extras) -> dict[str, Any]:
    """`options` are the arguments that made the fit."""
    resolved = {key: each for key, each in fit.options.items() if key in ("model", "x", "y", "group")}
    content = {key: resolved[key] for key in ("model", "x", "y")}
    content |= {"equation": fit.equation(), "formulas": fit.formulas(), "summary": fit.summary()}
    content |= _model_sections(fit, {**options, **resolved})
    content |= _extra_sections(fit, extras)
    return to_json_types(content | _questions(fit, extras) | {"notes": fit.notes})


def to_json_types(value: Any) -> Any:
    """`value` in the types of JSON, with null for what is not defined."""
    if isinstance(value, pd.DataFrame):
        return to_json_types(value.to_dict("records"))
    if isinstance(value, Mapping):
        return {key: to_json_types(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [to_json_types(each) for each in value]
    if isinstance(value, pd.Timestamp):
        return value.isoformat().removesuffix("T00:00:00")
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _format_cell(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_format_cell, value))}]"
    return formats.number(value, 7) if value is None or isinstance(value, float) else str(value)


def as_text(content: dict[str, Any]) -> str:
    parts = [f"{SHAPES[content['model']].label}: {content['y']} on {content['x']}", content["equation"]]
    for name, section in content.items():
        if isinstance(section, dict):
            lines = [
                f"{label(key):<16}{_format_cell(value)}"
                for key, value in section.items()
                if value not in (None, [])
            ]
        elif isinstance(section, list) and section and isinstance(section[0], dict):
            lines = (
                pd.DataFrame(section, dtype=object)
                .dropna(axis=1, how="all")
                .map(_format_cell)
                .to_string(index=False)
                .splitlines()
            )
        else:
            lines = section if isinstance(section, list) else []
        if lines:
            parts.append("\n  ".join([name.replace("_", " ").capitalize(), *lines]))
    return "\n\n".join(parts)
