"""Bringing a stored analysis up to date with its table."""

import contextlib
from dataclasses import replace
from functools import partial

from knotlab.analysis.setup import carried_over
from knotlab.analysis.state import Analysis
from knotlab.analysis.tables import table_of
from knotlab.data.samples import sample
from knotlab.errors import KnotlabError

from .migration import corrected, without_false_dates


def up_to_date(analysis: Analysis, browser: str) -> tuple[Analysis, str]:
    """The analysis in today's format, on a host's table as it is today, and what to say about that.

    Where the table is missing it stays as it is: the panels say why, and another table can still be chosen.
    """
    source, said = analysis.source, []
    with contextlib.suppress(KnotlabError):
        if source.kind == "sample" and source.digest not in ("", digest := sample(source.key).digest):
            analysis = carried_over(analysis, browser, replace(source, digest=digest))
            said.append(f"{source.name} has changed on the server, so no row is excluded by hand any more.")
        if analysis.unmigrated:
            undated, retyped = without_false_dates(analysis, partial(table_of, browser=browser))
            analysis, corrections = corrected(undated, table_of(undated.source, browser))
            said += [corrections, *retyped]
    return analysis, " ".join(said).strip()
