"""knotlab: a regression lab in the browser, with the same fits in Python."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import KnotlabError

if TYPE_CHECKING:
    from .api import Fit, Table, explore, fit, read

__all__ = ["Fit", "KnotlabError", "Table", "explore", "fit", "read"]

# In a checkout, models/, data/, components/ and assets/ lie beside this package, not inside it.
if not (Path(__file__).parent / "models").is_dir():
    __path__.append(str(Path(__file__).parent.parent))


def __getattr__(name: str) -> Any:
    """Load pandas and SciPy at the first call, so that the command line can set them up first."""
    if name not in __all__:
        raise AttributeError(f"module 'knotlab' has no attribute {name!r}")
    from . import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
