"""What can be checked in a sample's or a lesson's set-up without its table. No key is ever ignored."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from pydantic import TypeAdapter, ValidationError

from knotlab import formats
from knotlab.data.lessons import HOMES, SETUP_KEYS
from knotlab.data.lessons.keys import NUMBER, Kinds, check_keys
from knotlab.data.reading import ReadOptions
from knotlab.errors import KnotlabError
from knotlab.models.rules import all_parameters
from knotlab.models.spec.spec import DEFAULTS

from .requests import HOLDOUT, SEED
from .state import View

SIMULATION_KEYS: Kinds = {"curve": (str,), "n": (int,), "noise": NUMBER, "seed": (int,)}
RANGE_KEYS: Kinds = {"from": (), "to": ()}
READ_KEYS: Kinds = {field.name: () for field in fields(ReadOptions)} | {"types": (dict, list)}
VIEW_KEYS: Kinds = {
    field.name: ()
    for field in fields(View)
    if field.name not in ("selected", "lesson", "new_rows", "opening")
}
VIEW = TypeAdapter(View)
TABS = ("fit", "effects", "basis", "break", "ask", "diagnostics", "predict", "validate", "data", "export")


def check_setup(setup: Mapping[str, Any]) -> None:
    model_keys: Kinds = dict.fromkeys([*DEFAULTS, *all_parameters()], ())
    homes = (
        dict.fromkeys(model_keys, "into one of setup.models")
        | dict.fromkeys(READ_KEYS, "under setup.read")
        | dict.fromkeys(VIEW_KEYS, "under setup.view")
        | dict.fromkeys(SIMULATION_KEYS, "under setup.simulation")
        | HOMES
    )
    check_keys(dict(setup), SETUP_KEYS, "setup.", homes)
    for name, kinds in (("view", VIEW_KEYS), ("read", READ_KEYS), ("simulation", SIMULATION_KEYS)):
        check_keys(setup.get(name, {}), kinds, f"setup.{name}.", homes)
    for column, rule in setup.get("where", {}).items():
        if isinstance(rule, dict):
            check_keys(rule, RANGE_KEYS, f"setup.where.{column}.")
    for number, model in enumerate(setup.get("models", ()), 1):
        if not isinstance(model, dict):
            raise KnotlabError('Each of setup.models is a table, such as { model = "linear" }.')
        check_keys(model, model_keys, f"setup.models[{number}].", {key: homes[key] for key in SETUP_KEYS})
    if "models" in setup and not 1 <= setup.get("selected", 1) <= max(len(setup["models"]), 1):
        raise KnotlabError(f"setup.selected is {setup['selected']}. Give from 1 to {len(setup['models'])}.")
    HOLDOUT.checked(setup.get("holdout", 0))
    SEED.checked(setup.get("seed", 1))
    if (tab := view_of(setup).tab) not in TABS:
        raise KnotlabError(f"setup.view.tab is {tab}. Use {formats.listing(TABS, 'or', 20)}.")


def view_of(setup: Mapping[str, Any]) -> View:
    try:
        return VIEW.validate_python(setup.get("view", {}))
    except ValidationError as error:
        problem = error.errors()[0]
        raise KnotlabError(f"setup.view.{problem['loc'][0]} has a bad value. {problem['msg']}.") from None


def read_options_of(setup: Mapping[str, Any]) -> ReadOptions:
    given = setup["read"]
    try:
        return ReadOptions(**given | {"types": tuple(dict(given.get("types", ())).items())})
    except KnotlabError:
        raise
    except (TypeError, ValueError):
        raise KnotlabError('setup.read.types gives columns their types, as in { code = "text" }.') from None
