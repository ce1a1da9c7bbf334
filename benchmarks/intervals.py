"""How often intervals cover and tests reject, in seeded simulations. docs/intervals.md has the figures.

    python -m benchmarks.intervals [RUNS] [WORD …]

With words, only the settings whose names hold them all are run.
"""

import sys
import time
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import ndtri

import knotlab
from knotlab.analysis.ranking import TIE, inflation, scores
from knotlab.models.arrays import Array

Random = np.random.Generator
Trial = Callable[[Random, int], dict[str, Any]]  # one run's results; a name that ends in × is a ratio
LINE = 0.5  # the true slope, with an intercept of 1
SEED = 2  # the methods' constants were chosen on other draws


def autoregressive(random: Random, n: int, phi: float) -> Array:
    shocks = random.standard_normal(n)
    shocks[1:] *= np.sqrt(1 - phi**2)
    return lfilter([1], [1, -phi], shocks)


def noisy(random: Random, n: int, noise: str) -> tuple[Array, Array, float, Array]:
    """x, the noise's standard deviation, its φ, and a draw of it."""
    x, sd, phi = np.linspace(0, 10, n), np.ones(n), 0.0
    if noise in ("even, random x", "growing"):
        x = np.sort(random.uniform(0, 10, n))
    if noise == "growing":
        sd = 0.2 + 0.3 * x
    if noise == "growing, skewed x":
        x = sd = np.sort(random.lognormal(0, 0.8, n))
    if noise.startswith("AR(1)"):
        phi = float(noise.split()[1])
    return x, sd, phi, sd * autoregressive(random, n, phi)


def covers(table: pd.DataFrame, truth: Any, prefix: str = "") -> Array:
    return (table[f"{prefix}lower"].to_numpy() <= truth) & (truth <= table[f"{prefix}upper"].to_numpy())


def fitted(x: Array, y: Array, model: str = "linear", columns: Any = None, **options: Any) -> Any:
    return knotlab.fit(pd.DataFrame({"x": x, "y": y, **(columns or {})}), "x", "y", model, **options)


def line(noise: str, random: Random, n: int, errors: str = "auto") -> dict[str, Any]:
    x, sd, phi, e = noisy(random, n, noise)
    fit, at = fitted(x, 1 + LINE * x + e, errors=errors), np.linspace(0, n - 1, 9).astype(int)
    terms, loadings = fit.terms(), sd * (x - x.mean()) / (n * x.var())
    oracle = 2 * 1.96 * np.sqrt(2 * loadings @ lfilter([1], [1, -phi], loadings) - loadings @ loadings)
    found = {
        "slope": covers(terms, LINE)[1],
        "band": covers(fit.predict({"x": x[at]}), 1 + LINE * x[at]).mean(),
    }
    found["width ×"] = (terms["upper"][1] - terms["lower"][1]) / oracle
    if noise.startswith("even"):
        found["textbook"] = fit._model.covariance.meat is None
    if errors != "ar1" and not phi:
        ends = [n // 20, -1 - n // 20]
        new = 1 + LINE * x[ends] + sd[ends] * random.standard_normal((200, 2))
        inside = covers(fit.predict({"x": x[ends]}, "prediction"), new).mean(axis=0)
        found |= {"new row, left": inside[0], "new row, right": inside[1]}
    return found


def spline(noise: str, random: Random, n: int) -> dict[str, Any]:
    """A true line, against a natural spline with 4 df."""
    x, _, _, e = noisy(random, n, noise)
    straight, curved = fitted(x, 1 + LINE * x + e), fitted(x, 1 + LINE * x + e, "natural", df=4)
    at, both = x[np.linspace(0, n - 1, 9).astype(int)], [straight._model, curved._model]
    own, rival = scores(both, inflation(both))
    found = {"band": covers(curved.predict({"x": at}), 1 + LINE * at).mean()}
    found["compare rejects"] = straight.compare(curved)["p_value"] < 0.05
    return found | {"spline best": own - rival > TIE, "best by over 10": own - rival > 10}


def random_walk(random: Random, n: int) -> dict[str, Any]:
    x = np.linspace(0, 10, n)
    fit = fitted(x, LINE * x + random.standard_normal(n).cumsum())
    return {"slope": covers(fit.terms(), LINE)[1], "said to wander": "wanders" in " ".join(fit.notes)}


def skewed(random: Random, n: int) -> dict[str, Any]:
    x, at = random.uniform(1, 10, n), np.array([1.5, 9.5])
    table = fitted(x, x * random.gamma(2, 0.5, n)).predict({"x": at}, "prediction")
    inside = covers(table, at * random.gamma(2, 0.5, (200, 2))).mean(axis=0)
    return {
        "new row, left": inside[0],
        "new row, right": inside[1],
        "negative limit": table["lower"].min() < 0,
    }


def counts(phi: float, random: Random, n: int) -> dict[str, Any]:
    """Poisson counts whose rate has log-normal noise of its own."""
    x = np.linspace(0, 10, n)
    y = random.poisson(np.exp(1 + 0.25 * x + 0.4 * autoregressive(random, n, phi)))
    return {"slope": covers(fitted(x, y, family="poisson").terms(), 0.25)[1]}


def weighted(family: str, random: Random, n: int) -> dict[str, Any]:
    """Survey weights, which say nothing of a row's precision."""
    x, w = random.uniform(-2, 2, n), 1000 * random.lognormal(0, 1, n)
    y = (
        random.random(n) < 1 / (1 + np.exp(-LINE * x))
        if family == "binomial"
        else LINE * x + random.normal(size=n)
    )
    return {
        "slope": covers(fitted(x, y * 1.0, columns={"w": w}, weights="w", family=family).terms(), LINE)[1]
    }


def bend(size: float, random: Random, n: int, noise: str = "even", **options: Any) -> dict[str, Any]:
    """The change of slope is `size` / √n, at 6."""
    x, _, _, e = noisy(random, n, noise)
    change = size / np.sqrt(n)
    fit = fitted(x, LINE * x + change * np.maximum(x - 6, 0) + e, "piecewise", find_knots=1)
    if options:
        fit = fitted(
            x,
            fit._model.observations.y,
            "piecewise",
            knots=fit.summary()["knots"],
            knots_from="dragged",
            **options,
        )
    found = {"band at the knot": covers(fit.predict({"x": [6]}), 6 * LINE)[0]}
    found["slope beside it"] = covers(fit.slope([6.3]), LINE + change)[0]
    return found | {"last slope": covers(fit.segments(), LINE + change)[1]}


def jump(model: str, size: float, random: Random, n: int) -> dict[str, Any]:
    x, rise = np.linspace(0, 10, n), size / np.sqrt(n)
    options = {"jump": True} if model == "piecewise" else {}
    fit = fitted(x, rise * (x > 6) + random.standard_normal(n), model, find_knots=1, **options)
    return {
        "jump": covers(fit.terms(), rise)[-1],
        "band beside it": covers(fit.predict({"x": [6.2]}), rise)[0],
    }


def smoother(model: str, truth: str, random: Random, n: int, noise: str = "even") -> dict[str, Any]:
    def curve(x: Array) -> Array:
        return 2 * np.sin(1.3 * x) if truth == "wave" else LINE * x + 0.25 * np.square(x - 5) / np.sqrt(n)

    (x, _, _, e), at = noisy(random, n, noise), np.linspace(0.25, 9.75, 20)
    fit = fitted(x, curve(x) + e, model)
    found = {"band": covers(fit.predict({"x": at}), curve(at)).mean()}
    if model != "loess":
        found["slope"] = covers(fit.slope(at), (curve(at + 1e-4) - curve(at)) / 1e-4).mean()
    return found


def groups(case: str, random: Random, n: int) -> dict[str, Any]:
    x, g = random.uniform(0, 10, n), np.where(np.arange(n) < n // (5 if case == "noisy" else 2), "a", "b")
    y = random.standard_normal(n) * np.where((g == "a") & (case == "noisy"), 3, 1)
    options = {} if case == "noisy" else {"model": "step", "find_knots": 1}
    fits = (
        fitted(x, y, columns={"g": g}, group="g", separate=separate, **options) for separate in (False, True)
    )
    return {
        name: fit.group_test()["p_value"] < 0.05
        for name, fit in zip(("levels differ", "shapes differ"), fits, strict=True)
    }


def own_knots(random: Random, n: int) -> dict[str, Any]:
    """Two groups of n rows that bend at the same place."""
    x, g = np.tile(np.linspace(0, 10, n), 2), np.repeat(["a", "b"], n)
    y = 12 / np.sqrt(n) * np.maximum(x - 6, 0) + random.standard_normal(2 * n)
    fit = fitted(x, y, "piecewise", {"g": g}, group="g", separate=True, find_knots=1)
    return {"knots differ": fit.knot_test()["p_value"] < 0.05}


def quantile(tau: float, random: Random, n: int) -> dict[str, Any]:
    x, sd, _, e = noisy(random, n, "growing")
    fit, at = fitted(x, LINE * x + e, estimator="quantile", quantile=tau), [n // 10, n // 2, -n // 10]
    band = covers(fit.predict({"x": x[at]}), (LINE * x + ndtri(tau) * sd)[at]).mean()
    return {"slope": covers(fit.terms(), LINE + 0.3 * ndtri(tau))[1], "band": band}


def resistant(random: Random, n: int) -> dict[str, Any]:
    """A tenth of the rows are wild."""
    x, _, _, e = noisy(random, n, "even, random x")
    fit = fitted(x, LINE * x + e + 20 * (random.random(n) < 0.1), estimator="resistant")
    at = x[[n // 10, n // 2, -n // 10]]
    return {"slope": covers(fit.terms(), LINE)[1], "band": covers(fit.predict({"x": at}), LINE * at).mean()}


def subjects(random: Random, n: int) -> dict[str, Any]:
    """Five rows of each subject, with its own level and slope. Half of the subjects have each diet."""
    x, subject = np.tile(np.arange(5.0), n // 5), np.repeat(np.arange(n // 5), 5)
    level, slope = random.standard_normal((2, n // 5))[:, subject]
    y = level + (LINE + slope / 2) * x + random.standard_normal(n) / 2
    fit = fitted(x, y, columns={"id": subject, "diet": subject % 2}, group="diet", cluster="id")
    return {"slope": covers(fit.terms(), LINE)[1], "diets differ": fit.group_test()["p_value"] < 0.05}


def forecast(options: dict[str, Any], random: Random, n: int) -> dict[str, Any]:
    x = np.arange(n + 12.0)
    y = 0.05 * x + autoregressive(random, n + 12, 0.8)
    inside = covers(fitted(x[:n], y[:n], **options).forecast(12), y[n:], "prediction_")
    return {"1 step": inside[0], "12 steps": inside[-1]}


def settings() -> Iterator[tuple[str, Trial]]:
    for noise in ("even", "even, random x", "growing", "growing, skewed x", "AR(1) 0.6", "AR(1) 0.8"):
        yield f"Line; {noise}", partial(line, noise)
    for errors, noise in (("robust", "growing"), ("newey_west", "AR(1) 0.6"), ("ar1", "AR(1) 0.8")):
        yield f"Line, `{errors}`; {noise}", partial(line, noise, errors=errors)
    yield "Line; random walk", random_walk
    yield "Line; positive, skewed y", skewed
    for noise in ("even", "growing, skewed x", "AR(1) 0.6"):
        yield f"Spline on a true line; {noise}", partial(spline, noise)
    yield "Poisson; overdispersed", partial(counts, 0.0)
    yield "Poisson; AR(1) 0.6", partial(counts, 0.6)
    for family in ("gaussian", "binomial"):
        yield f"Survey weights; {family}", partial(weighted, family)
    yield "Searched bend; weak", partial(bend, 4)
    yield "Searched bend; strong", partial(bend, 16)
    yield "Searched bend; AR(1) 0.6", partial(bend, 16, noise="AR(1) 0.6")
    yield "Dragged bend, Bayesian; weak", partial(bend, 4, estimator="bayes")
    yield "Searched jump; none", partial(jump, "piecewise", 0)
    yield "Searched step; none", partial(jump, "step", 0)
    yield "Searched step; real", partial(jump, "step", 10)
    for model, truth in (("gam", "weak bend"), ("gam", "wave"), ("loess", "wave")):
        yield f"{model.upper()}; {truth}", partial(smoother, model, truth)
    for model in ("gam", "loess"):
        yield (
            f"{model.upper()}; weak bend, AR(1) 0.6",
            partial(smoother, model, "weak bend", noise="AR(1) 0.6"),
        )
    yield "GAM; wave, growing", partial(smoother, "gam", "wave", noise="growing")
    yield "Groups; one small and noisy", partial(groups, "noisy")
    yield "Groups; searched step", partial(groups, "step")
    yield "Groups; own knots at one place", own_knots
    for tau in (0.5, 0.9):
        yield f"Quantile {tau}; growing", partial(quantile, tau)
    yield "Resistant; wild rows", resistant
    yield "Subjects, `cluster`", subjects
    for name, options in (("default", {}), ("`ar1`", {"errors": "ar1"}), ("`lags=1`", {"lags": 1})):
        yield f"Forecast, {name}; AR(1) 0.8", partial(forecast, options)


def measured(name: str, trial: Trial, n: int, runs: int) -> dict[str, str]:
    """A sample that is refused, as a separated one is, is left out."""
    results = []
    for run in range(runs):
        try:
            results.append(trial(np.random.default_rng([SEED, zlib.crc32(name.encode()), n, run]), n))
        except knotlab.KnotlabError:
            continue
    table = pd.DataFrame(results).astype(float)
    return {k: f"{v.median():.2f}" if k.endswith("×") else f"{100 * v.mean():.1f}" for k, v in table.items()}


def main(runs: str = "1000", *words: str) -> None:
    print("| Setting | Measure | 30 rows | 100 rows |\n| --- | --- | --- | --- |")
    for name, trial in settings():
        if all(word in name for word in words):
            few, many = (measured(name, trial, n, int(runs)) for n in (30, 100))
            print(
                f"| {name} |",
                " | ".join(" / ".join(each) for each in (few, few.values(), many.values())),
                "|",
                flush=True,
            )
    print(f"{runs} runs of each, in {time.process_time():.0f} s of processor time")


if __name__ == "__main__":
    main(*sys.argv[1:])
