"""knotlab: a regression lab in the browser, with the same fits in Python."""

from pathlib import Path

# In a checkout, models/, data/, components/ and assets/ lie beside this package, not inside it.
if not (Path(__file__).parent / "models").is_dir():
    __path__.append(str(Path(__file__).parent.parent))
