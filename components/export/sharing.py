"""The Share button, and opening a saved analysis."""

from knotlab import formats
from knotlab.analysis.lab import Lab
from knotlab.data import store
from knotlab.limits import LIMITS
from knotlab.settings import SETTINGS
from knotlab.storage.links import to_token
from knotlab.storage.opening import open_upload
from knotlab.storage.saving import Extract, for_link, share_copy

from ..blocks.events import Edit
from ..blocks.hiding import check_shown
from ..blocks.widgets import Event


def contents(extract: Extract) -> str:
    """What an extract holds, to follow a verb."""
    size = len(extract.lab.table.frame)
    rows = (
        f"all {size:,} rows"
        if len(extract.rows) == size
        else f"the {len(extract.rows):,} rows that pass the filter"
    )
    every = len(extract.columns) == extract.lab.table.frame.shape[1] > 8
    return f"{'every column' if every else formats.listing(extract.columns)} in {rows}"


def share(lab: Lab, sent: Event) -> dict[str, str]:
    if lab.analysis.homework:
        check_shown(lab, *lab.analysis.hidden)
    who = "Anyone with the link and the class password" if SETTINGS.password else "Anyone with the link"
    if lab.analysis.source.kind == "sample":
        analysis = for_link(lab.analysis)
        said = f"{who} can open this analysis for as long as this server offers its table."
    else:
        extract = Extract.of(lab)
        analysis = share_copy(extract)
        copy = store.find(analysis.source.key, lab.browser)
        owner = "You can delete the copy on the Table tab" if copy.belongs_to(lab.browser) else None
        said = (
            f"{who} can see {contents(extract)} until {copy.expires}; each visit extends that to "
            f"{LIMITS.store_days} days ahead. {owner or 'Only the person who shared it can delete it'}."
        )
    if lab.view.new_rows:
        said += " The rows you uploaded for prediction stay private."
    if lab.analysis.homework:
        said += " The homework is not in it."
    return {
        "link": to_token(analysis, lab.browser),
        "said": f"Link copied. {said}",
        "embedders": SETTINGS.embed,
    }


def open_saved(lab: Lab, key: str) -> Edit:
    analysis, notice = open_upload(key, lab.browser)
    return Edit(analysis.in_place_of(lab.analysis) if lab.analysis.homework else analysis, notice)
