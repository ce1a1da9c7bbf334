"""Python and R scripts that reproduce a fit. Each language's text is in its own file of Jinja snippets."""

import textwrap
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from knotlab.analysis.questions import Question
from knotlab.models.fits import Fit

from .asked import asked
from .methods import Breaks, methods
from .recipe import Preparation, Recipe

DATA_FILE = "knotlab-data.csv"
WIDTH = 100
HELD = (
    "This script holds the knots fixed where they are, although they were chosen from the data. Its "
    "estimates and fitted values are knotlab's, but its standard errors, p-values, degrees of "
    "freedom and AIC leave out that choice, which knotlab's allow for. They cannot test for a break."
)


@dataclass(frozen=True)
class Language:
    file: str
    string: Callable[[str], str]
    vector: str
    copes: Callable[[Recipe], bool]  # whether its solver is accurate on the terms in their own units


def _r_string(text: str) -> str:
    """In ASCII, so that it reads the same in any locale."""
    signs = (c if " " <= c <= "~" and c not in '"\\' else f"\\U{{{ord(c):x}}}" for c in text)
    return '"' + "".join(signs) + '"'


# lm drops a column that is dependent to 1e-7; statsmodels also loses rank at n ε of the largest column.
R = Language("r.toml", _r_string, "c({})", lambda recipe: recipe.conditioning[1] < 1e5)
PYTHON = Language(
    "python.toml",
    repr,
    "[{}]",
    lambda recipe: R.copes(recipe) and recipe.conditioning[0] * max(recipe.fit.n, 10_000) < 1e15,
)


def _literal(language: Language, value: Any) -> str:
    if isinstance(value, str):
        return language.string(value)
    if not isinstance(value, list | tuple):
        return repr(value.item() if isinstance(value, np.generic) else value).removesuffix(".0")
    lines = [""]
    for item in map(partial(_literal, language), value):
        if len(lines[-1]) + len(item) > WIDTH - 20:
            lines.append("")
        lines[-1] += f"{item}, "
    return language.vector.format("\n    ".join(map(str.rstrip, lines)).removesuffix(","))


def _comment(text: str) -> str:
    """Nothing in `text` can end the comment."""
    printable = "".join(sign if sign.isprintable() else " " for sign in text)
    return textwrap.fill(
        printable, WIDTH, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False
    )


@cache
def _template(language: Language) -> Any:
    from jinja2 import DictLoader, Environment, StrictUndefined

    snippets = tomllib.loads((Path(__file__).parent / language.file).read_text(encoding="utf-8"))
    environment = Environment(
        loader=DictLoader(snippets),
        undefined=StrictUndefined,
        line_statement_prefix="%",
        keep_trailing_newline=True,
    )
    environment.filters |= {"literal": partial(_literal, language), "comment": _comment}
    return environment.get_template("script")


def _script(
    language: Language,
    fit: Fit,
    preparation: Preparation | None,
    breaks: Breaks | None,
    question: Question | None,
) -> str:
    recipe = Recipe(fit, preparation)
    about = [
        methods(fit),
        *(breaks or Breaks.of(fit)).sentences(),
        *([HELD] if fit.spec.estimated else []),
    ]
    if recipe.preparation.edits:
        about.insert(0, recipe.preparation.edits)
    return _template(language).render(
        r=recipe,
        fit=fit,
        spec=recipe.spec,
        basis=recipe.basis,
        prepared=recipe.preparation,
        about=about,
        data_file=DATA_FILE,
        asked=question and asked(recipe, question, not language.copes(recipe)),
        rescaled=not language.copes(recipe),
    )


def python_script(
    fit: Fit,
    preparation: Preparation | None = None,
    breaks: Breaks | None = None,
    question: Question | None = None,
) -> str:
    """It reads `script_data(fit, preparation)` from DATA_FILE, as `tables.write_csv` writes it."""
    return _script(PYTHON, fit, preparation, breaks, question)


def r_script(
    fit: Fit,
    preparation: Preparation | None = None,
    breaks: Breaks | None = None,
    question: Question | None = None,
) -> str:
    return _script(R, fit, preparation, breaks, question)


def script_data(fit: Fit, preparation: Preparation | None = None) -> pd.DataFrame:
    return Recipe(fit, preparation).data()
