"""Every limit on input. A host changes one with `KNOTLAB_MAX_<NAME>`, such as `KNOTLAB_MAX_ROWS`."""

import os
from dataclasses import dataclass, fields

from .errors import KnotlabError, LimitError

MB = 1_000_000


@dataclass
class Limits:
    upload_mb: int = 500
    unpacked_mb: int = 2000
    rows: int = 10_000_000
    columns: int = 2000
    cells: int = 200_000_000  # rows × columns, of a table or of a model's design matrix
    knots: int = 50
    models: int = 12
    levels: int = 500
    terms: int = 1000
    filters: int = 20
    steps: int = 30  # of an assignment
    hand_ins: int = 2000  # that are marked at once
    exclusions: int = 20_000
    store_mb: int = 20_000
    browser_mb: int = 5000  # one browser's share of the store
    network_mb: int = 10_000  # the share of all browsers at one address
    store_days: int = 30
    cache_mb: int = 3000  # in each worker
    work_mb: int = 8000  # that a worker's jobs may use at once; others wait
    job_mb: int = 100_000  # that one job may need
    job_seconds: int = 600
    jobs: int = 48  # of one browser in a worker

    @classmethod
    def from_environment(cls) -> "Limits":
        settings = {}
        for field in fields(cls):
            variable = f"KNOTLAB_MAX_{field.name.upper()}"
            if text := os.environ.get(variable):
                if not text.isdecimal():
                    raise KnotlabError(f"{variable} is {text!r}. Set it to a whole number.")
                settings[field.name] = int(text)
        return cls(**settings)

    def check(self, name: str, value: float, what: str, remedy: str) -> None:
        """Refuse a `value` past the limit `name`. `what` says what was found, as "The table has 12 rows"."""
        limit = getattr(self, name)
        if value > limit:
            unit = " MB" if name.endswith("_mb") else ""
            raise LimitError(f"{what}; the limit is {limit:,}{unit}. {remedy}")


LIMITS = Limits.from_environment()
