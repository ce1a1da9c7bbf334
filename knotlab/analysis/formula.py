"""From a formula to the options of a fit. patsy splits it into terms, and nothing in it is evaluated."""

import ast
import keyword
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from textwrap import shorten
from tokenize import TokenError
from typing import Any

import numpy as np
import pandas as pd

from knotlab import formats
from knotlab.errors import KnotlabError
from knotlab.models.observations.axis import as_numbers, is_dated, is_quantity
from knotlab.models.observations.terms import as_factor

from .frames import column_named, typed_column

LONGEST = 5000  # characters
EXAMPLE = "such as price ~ bs(sqft, df=6) + grade"
KNOWN = "A formula knows column names, Q, C, log, poly, bs, ns and s."
HINTS = {
    "I": "For powers use poly(x, 2, raw=True); otherwise add the column to the table.",
    "offset": "Give the column as the option offset or exposure.",
    "factor": "Use C for a factor.",
    "cr": "Use ns for a natural spline.",
}
R_CONSTANTS = {"TRUE": True, "FALSE": False}
# A quoted text, a name in R's backticks, or a word
PARTS = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`([^`]*)`|[\w.]+""")


@dataclass(frozen=True)
class Function:
    """One that gives a column a shape."""

    arguments: tuple[str, ...]  # after the column, in order
    options: Callable[..., dict[str, Any]]


def _spline(model: str, fewest_df: int, **given: Any) -> dict[str, Any]:
    """As in R, a spline with neither knots nor df has no inner knot."""
    return {"model": model} | ({} if "knots" in given else {"df": fewest_df}) | given


SHAPED = {
    "poly": Function(
        ("degree", "raw"),
        lambda degree=1, raw=False: {"model": "polynomial", "degree": degree, "orthogonal": not raw},
    ),
    "bs": Function(
        ("df", "knots", "degree"), lambda **given: _spline("bspline", given.get("degree", 3), **given)
    ),
    "ns": Function(("df", "knots", "boundary"), lambda **given: _spline("natural", 1, **given)),
    "s": Function(("k", "bs"), lambda k=10, bs="tp": {"model": "gam", "k": k, "basis": bs}),
}


@dataclass(frozen=True)
class Term:
    text: str
    column: str
    log: bool = False
    factor: bool = False
    baseline: Any = None
    shape: dict[str, Any] = field(default_factory=dict)  # options of `fit`


@dataclass(frozen=True)
class Formula:
    options: dict[str, Any]  # of `fit`, with x, y and model
    frame: pd.DataFrame  # with the columns that the terms need
    logged: tuple[str, ...]  # covariates whose logarithm is such a column


def log_name(column: str) -> str:
    return f"log({column})"


def with_logs(frame: pd.DataFrame, columns: tuple[str, ...]) -> pd.DataFrame:
    """With the logarithm of each of `columns` that it has. What has none is missing."""
    numbers = {
        name: pd.to_numeric(typed_column(frame, name), errors="coerce") for name in columns if name in frame
    }
    return frame.assign(**{log_name(name): np.log(each.where(each > 0)) for name, each in numbers.items()})


def _refusal(text: str, hint: str = KNOWN) -> KnotlabError:
    return KnotlabError(f"The formula cannot use {shorten(text, 80)}. {hint}")


def _literal(node: ast.expr) -> Any:
    """A number, a text, a switch, or a list of them in Python's or R's spelling."""
    match node:
        case ast.Constant(value=int() | float() | str() as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as value)):
            return -value
        case ast.Name(id=name) if name in R_CONSTANTS:
            return R_CONSTANTS[name]
        case (
            ast.List(elts=items)
            | ast.Tuple(elts=items)
            | ast.Call(func=ast.Name(id="c"), args=items, keywords=[])
        ):
            return [_literal(item) for item in items]
    raise _refusal(ast.unparse(node), "Write out the number, or the list of numbers.")


def _arguments(call: ast.Call, names: tuple[str, ...]) -> dict[str, Any]:
    given = [*zip(names, call.args[1:], strict=False), *((each.arg, each.value) for each in call.keywords)]
    used = [name for name, _ in given]
    if len(call.args) > len(names) + 1 or not set(used) <= set(names) or len(set(used)) < len(used):
        raise _refusal(
            ast.unparse(call), f"{ast.unparse(call.func)} takes a column, {formats.listing(names)}."
        )
    return {str(name): _literal(value) for name, value in given}


def _term(node: ast.expr, code: str, frame: pd.DataFrame) -> Term:
    text = ast.get_source_segment(code, node) or code
    if not isinstance(node, ast.Call):
        if isinstance(node, ast.Name) or text in frame.columns:  # which takes in R's Sepal.Length
            return Term(text, column_named(frame, text))
        raise _refusal(text)
    match ast.unparse(node.func), node.args, node.keywords:
        case "Q", [ast.Constant(value=str(name))], []:
            return Term(text, column_named(frame, name))
        case "log" | "np.log", [inner], [] if _is_plain(plain := _term(inner, code, frame)):
            return Term(text, plain.column, log=True)
        case "C", [inner], [] if _is_plain(plain := _term(inner, code, frame)):
            return Term(text, plain.column, factor=True)
        case "C", [inner, ast.Call(func=ast.Name(id="Treatment")) as coding], []:
            levels = [*coding.args, *(each.value for each in coding.keywords if each.arg == "reference")]
            if len(levels) == 1 and _is_plain(plain := _term(inner, code, frame)):
                return Term(text, plain.column, factor=True, baseline=_literal(levels[0]))
        case name, [inner, *_], _ if name in SHAPED:
            if not ((plain := _term(inner, code, frame)).shape or plain.factor):
                shape = SHAPED[name].options(**_arguments(node, SHAPED[name].arguments))
                return Term(text, plain.column, plain.log, shape=shape)
    raise _refusal(text, HINTS.get(ast.unparse(node.func), KNOWN))


def _is_plain(term: Term) -> bool:
    return not (term.log or term.factor or term.shape)


def _text(node: Any) -> str:
    return node.origin.relevant_code()


def _leaf(node: Any, frame: pd.DataFrame) -> Term:
    """`node` is of patsy's parse tree."""
    if node.type in ("ZERO", "-"):
        raise _refusal(_text(node), "Terms are joined by +, and every model has an intercept.")
    if node.type != "PYTHON_EXPR":
        raise _refusal(_text(node), "Terms are joined by +. The only interaction is x * group.")
    if (code := _text(node)) in frame.columns:  # even with a space in it
        return Term(code, column_named(frame, code))
    try:
        return _term(ast.parse(code, mode="eval").body, code, frame)
    except SyntaxError:
        raise _refusal(code, 'Write a name with spaces or signs as Q("the name").') from None


def _summands(node: Any) -> Iterator[Any]:
    if node.type == "+":
        for part in node.args:
            yield from _summands(part)
    elif node.type != "ONE":
        yield node


def _in_python(part: re.Match[str], frame: pd.DataFrame) -> str:
    """R's spellings, and columns named like Python's own words, as patsy can read them."""
    if part[1] is not None or (keyword.iskeyword(part[0]) and part[0] in frame.columns):
        return f"Q({part[0].strip('`')!r})"
    return "boundary" if part[0] == "Boundary.knots" else part[0]


def _split(formula: Any, frame: pd.DataFrame) -> tuple[Term, list[list[Term]]]:
    """y, and each summand as the terms that it multiplies."""
    from patsy import PatsyError
    from patsy.parse_formula import parse_formula

    if not isinstance(formula, str) or len(formula) > LONGEST:
        raise KnotlabError(f"formula takes a text of at most {LONGEST:,} characters, {EXAMPLE}.")
    python = PARTS.sub(lambda part: _in_python(part, frame), formula)
    try:
        tree = parse_formula(python.replace("\n", " ").strip())
        if len(tree.args) < 2:
            raise KnotlabError(f"The formula needs y and ~ before its terms, {EXAMPLE}.")
        products = [node.args if node.type == "*" else [node] for node in _summands(tree.args[1])]
        return _leaf(tree.args[0], frame), [[_leaf(node, frame) for node in each] for each in products]
    except KnotlabError:
        raise
    except (PatsyError, TokenError, SyntaxError, ValueError, RecursionError, MemoryError) as error:
        why = f": {error.message}" if isinstance(error, PatsyError) else ""
        raise KnotlabError(f"The formula cannot be read{why}. Write one {EXAMPLE}.") from None


def parsed(formula: Any, frame: pd.DataFrame) -> Formula:
    """x is the first term with a shape, or else the first that is not a factor."""
    y, products = _split(formula, frame)
    if y.shape or y.factor:
        raise _refusal(f"{y.text} as y", "Give a column, or its log.")
    terms = list({term.text: term for product in products for term in product}.values())
    numbers = [term for term in terms if not term.factor and is_quantity(typed_column(frame, term.column))]
    if (x := next(iter([term for term in terms if term.shape] + numbers), None)) is None:
        raise KnotlabError(f"The formula has no numeric term to be x. Add one, {EXAMPLE}.")
    options: dict[str, Any] = {"x": x.column, "y": y.column, "model": "linear"} | x.shape
    options |= {name: True for name, term in (("log_x", x), ("log_y", y)) if term.log}
    others = [term for term in terms if term != x]
    for product in (each for each in products if len(each) > 1):
        group = product[product[0] == x]
        if x not in product or group == x or group in numbers or group.shape or "group" in options:
            hint = f"The only interaction is {x.text} * group, with one factor as the group."
            raise _refusal(" * ".join(term.text for term in product), hint)
        options |= {"group": group.column, "separate": True}
    if smooths := [term for term in others if term.shape]:
        for term in smooths:
            if term.log or not x.shape.get("basis") or term.shape.get("basis") != x.shape["basis"]:
                hint = "Only x has a shape of its own, unless every shape is s of a column, on one basis."
                raise _refusal(f"{term.text} beside {x.text}", hint)
        options |= {
            "smooth": [term.column for term in smooths],
            "k": [term.shape["k"] for term in (x, *smooths)],
        }
    plain = [term for term in others if not term.shape and term.column != options.get("group")]
    if again := [term for term in plain if term.column in (x.column, y.column)]:
        raise _refusal(f"{again[0].text} as a further term", f"{again[0].column} is already x or y.")
    if plain:
        options["covariates"] = [log_name(term.column) if term.log else term.column for term in plain]
    if baselines := {term.column: term.baseline for term in others if term.baseline is not None}:
        options["baseline"] = baselines
    logged = tuple(term.column for term in plain if term.log)
    for name in logged:
        column = typed_column(frame, name)
        if not is_quantity(column) or is_dated(column) or (as_numbers(column) <= 0).any():
            raise _refusal(log_name(name), f"{name} has values that are not positive numbers.")
    factors = {term.column: _as_levels(typed_column(frame, term.column)) for term in others if term.factor}
    return Formula(options, with_logs(frame, logged).assign(**factors), logged)


def _as_levels(column: pd.Series) -> pd.Series:
    """Numbers keep their order, so that 10 comes after 9."""
    return as_factor(column.astype("category")) if is_quantity(column) else column
