"""The command line: `knotlab [FILE]` serves the lab, and `knotlab fit FILE …` prints a fit."""

import argparse
import atexit
import gc
import importlib
import json
import os
import sys
from collections.abc import Callable, Container, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NoReturn

from .errors import KnotlabError

# The fields of a spec that get no flag, or one of another kind
INTERNAL = ("model", "fixed", "jumps", "owners", "baseline")
TEXT_READ_OPTIONS = ("sheet", "range", "decimal", "dates", "encoding", "separator")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise KnotlabError(f"{message[:1].upper()}{message[1:]}. See {self.prog} --help.")


def number_or_text(text: str) -> int | float | str:
    """A number if the text is one. The library says whether it is a legal one."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def add_read_options(parser: Parser) -> None:
    group = parser.add_argument_group("reading the file")
    for name in TEXT_READ_OPTIONS:
        group.add_argument(f"--{name}")
    group.add_argument("--header", type=int, help="the row that holds the names; 0 for none")
    group.add_argument("--stack", metavar="B:F", help="columns to stack into name and value")
    group.add_argument("--type", action="append", dest="types", metavar="COLUMN=number|text|date")


def parse_pairs(texts: Sequence[str] | None, flag: str) -> dict[str, str]:
    if bad := [text for text in texts or () if "=" not in text]:
        raise KnotlabError(f"{flag} {bad[0]} has no equals sign. Write COLUMN=VALUE.")
    found: dict[str, str] = {}
    for column, _, setting in (text.rpartition("=") for text in texts or ()):
        if found.setdefault(column, setting) != setting:
            raise KnotlabError(f"{flag} names {column} twice. Give each column once.")
    return found


def pop_read_options(arguments: dict[str, Any]) -> dict[str, Any]:
    """Take the options of `read` out of `arguments`."""
    names = (*TEXT_READ_OPTIONS, "header", "stack")
    return {name: arguments.pop(name) for name in names} | {
        "types": parse_pairs(arguments.pop("types"), "--type")
    }


def list_options() -> dict[str, Callable[[str], Any]]:
    """The options that take several values, each with the way to read one."""
    from knotlab.models.rules import all_parameters
    from knotlab.models.spec.roles import ROLES

    numbers = [each.name for each in all_parameters().values() if each.several and not each.internal]
    return dict.fromkeys(["knots", "through", *numbers], number_or_text) | {
        name: str for name in ROLES if ROLES[name].several
    }


def add_questions(parser: Parser) -> None:
    group = parser.add_argument_group("questions")
    group.add_argument("--contrast", nargs="+", metavar="X", help="compare each X with --reference")
    group.add_argument("--reference", metavar="X")
    group.add_argument("--average-slope", nargs=2, metavar=("START", "END"))
    group.add_argument("--effect", nargs="+", metavar="X", help="of the --intervention")
    group.add_argument("--peak", nargs="?", const="max", metavar="max|min")
    group.add_argument("--inverse", metavar="Y", help="the x that gives Y")
    group.add_argument("--shape-tests", action="store_true", help="for any effect and for non-linearity")
    group.add_argument("--vcov", action="store_true", help="the covariance of the terms")


def fit_parser() -> Parser:
    from knotlab.models.rules import all_parameters
    from knotlab.models.shapes import SHAPES
    from knotlab.models.spec.spec import DEFAULTS

    parser = Parser(
        "knotlab fit",
        description="Fit one model and print it.",
        epilog="docs/api.md explains each option.",
        allow_abbrev=False,
    )
    parser.add_argument("file")
    parser.add_argument("--x")
    parser.add_argument("--y")
    parser.add_argument(
        "--formula", help='in place of --x, --y and the terms: "price ~ bs(sqft, df=6) + grade"'
    )
    parser.add_argument("--model", help=", ".join(SHAPES))
    parser.add_argument("--json", action="store_true", help="print JSON, at full precision")
    group = parser.add_argument_group("the model")
    parameters, lists = all_parameters(), list_options()
    for name in dict.fromkeys([*DEFAULTS, *parameters]):
        flag, parameter = "--" + name.replace("_", "-"), parameters.get(name)
        if name in INTERNAL or (parameter and parameter.internal):
            continue
        if name in lists:
            group.add_argument(flag, nargs="*")
        elif parameter and parameter.may_be_auto:
            group.add_argument(flag, nargs="?", const=True, metavar="auto")
            group.add_argument(f"--no-{name}", action="store_false", dest=name, default=None)
        elif parameter and parameter.kind == "switch":
            group.add_argument(flag, action=argparse.BooleanOptionalAction)
        else:
            group.add_argument(flag, type=number_or_text if parameter else str)
    group.add_argument("--baseline", action="append", metavar="COLUMN=LEVEL")
    group = parser.add_argument_group("rows, checks and predictions")
    group.add_argument(
        "--where", action="append", metavar="COLUMN=VALUE|LOW..HIGH", help="keep only these rows"
    )
    group.add_argument("--exclude", nargs="+", type=int, metavar="ROW", help="rows of the file to leave out")
    group.add_argument("--holdout", type=float, help="the share of rows to test on")
    group.add_argument("--seed", type=int)
    group.add_argument("--cv", type=int, nargs="?", const=10, metavar="FOLDS", help="cross-validate")
    group.add_argument("--select", metavar="METHOD", help="rank the covariates: univariate, recursive or pcr")
    group.add_argument(
        "--changes", action="store_true", help="say where the trend changes, whatever the model"
    )
    group.add_argument("--diagnose", action="store_true", help="print what stands out in the residuals")
    group.add_argument("--predict", metavar="FILE", help="predict the rows of another table")
    group.add_argument("--forecast", type=int, metavar="STEPS")
    add_questions(parser)
    add_read_options(parser)
    return parser


def fit_options(arguments: dict[str, Any], columns: Container[str]) -> dict[str, Any]:
    """The flags that were given, as the options of `knotlab.fit`."""
    options = {name: each for name, each in arguments.items() if each is not None}
    for name, parse in list_options().items():
        if name in options:  # "a,b" is two values, unless it names a column
            groups = ([text] if text in columns else text.split(",") for text in options[name])
            options[name] = [parse(part) for parts in groups for part in parts if part]
    if "baseline" in options:
        options["baseline"] = parse_pairs(options["baseline"], "--baseline")
    options["where"] = {
        name: tuple(end or None for end in rule.split("..")) if ".." in rule else rule.split("|")
        for name, rule in parse_pairs(options.get("where"), "--where").items()
    }
    return options


def import_api() -> None:
    """Imports make many objects and little garbage. Walking them, here and at exit, is a fifth of a run."""
    if "knotlab.api" not in sys.modules:
        gc.disable()
        importlib.import_module("knotlab.api")
        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)  # for what the fit itself imports


def run_fit(words: Sequence[str]) -> None:
    from . import api
    from .record import Extras, as_text, record

    arguments = vars(fit_parser().parse_args(words))
    as_json, options = arguments.pop("json"), pop_read_options(arguments)
    table = api.read(arguments.pop("file"), **options)
    extras = {field.name: arguments.pop(field.name) for field in fields(Extras)}
    if (extras["contrast"] is None) != (extras["reference"] is None):
        raise KnotlabError("--contrast and --reference go together. Give both.")
    if extras["predict"]:
        extras["predict"] = api.read(
            extras["predict"], decimal=options["decimal"], dates=options["dates"]
        ).frame
    given = fit_options(arguments, set(table.frame))
    if absent := [line for line in given.get("exclude", ()) if line not in table.lines]:
        raise KnotlabError(
            f"Row {absent[0]} of the file is not a row of data. "
            f"Those run from {table.lines[0]} to {table.lines[-1]}."
        )
    table = replace(table, frame=table.frame.set_axis(table.lines))  # --exclude counts the file's rows
    content = record(api.fit(table, **given), given, Extras(**extras))
    print(json.dumps(content, indent=2, allow_nan=False) if as_json else as_text(content))


def run_serve(words: Sequence[str]) -> None:
    parser = Parser(
        "knotlab", description="Serve the lab.", epilog="To print a fit instead: knotlab fit --help"
    )
    parser.add_argument("file", nargs="?", help="a table, or a saved .knotlab analysis, to open the lab on")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=os.environ.get("PORT", 8050))
    add_read_options(parser)
    arguments = vars(parser.parse_args(words))

    from knotlab.analysis.setup import open_on
    from knotlab.components.server.serving import listening, offer
    from knotlab.storage.opening import open_from_disk

    from . import api

    if (path := arguments["file"]) and path.lower().endswith(".knotlab"):
        if given := [
            name for name, option in pop_read_options(arguments).items() if option not in (None, {})
        ]:
            raise KnotlabError(f"A saved analysis is read as it was saved. Leave out the option {given[0]}.")
        analysis, notice = open_from_disk(Path(path))
        open_on(analysis)
        if notice:
            print(notice, file=sys.stderr)
    elif path:
        offer(api.read(path, **pop_read_options(arguments)), os.path.basename(path), first=True)
    server, address = listening(arguments["host"], arguments["port"])
    print(f"knotlab is at {address}  (Ctrl+C stops it)", flush=True)
    gc.freeze()  # or the collector would go through every library's objects, and a drag would stutter
    server.run()


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are narrow; threads only cost time
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows pipes default to a code page without ² or −
    try:
        if words[:1] == ["fit"]:
            import_api()
            run_fit(words[1:])
        else:
            run_serve(words)
    except KnotlabError as error:
        print(f"knotlab: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
