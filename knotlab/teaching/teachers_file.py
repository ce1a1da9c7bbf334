"""The teacher's file: an assignment with its answers and tables. See docs/sharing.md."""

import contextlib
import json
import zipfile
from dataclasses import replace
from typing import IO

from pydantic import TypeAdapter

from knotlab.analysis.state import Assignment, Source
from knotlab.data import store
from knotlab.limits import LIMITS
from knotlab.storage import links
from knotlab.storage.archives import archive_at, scratch, unpack_table
from knotlab.storage.opening import restore

from .assignments import whole_table

VERSION = 1
ENDING = ".knotlab-teacher"
MANIFEST = "assignment.json"
WHAT = "teacher's file"
_ADAPTER = TypeAdapter(Assignment)


def write(assignment: Assignment, browser: str, file: IO[bytes]) -> None:
    """Steps on one table share its copy. A simulation needs none, nor do points entered by hand."""
    members: dict[Source, str] = {}
    tables = {}
    with zipfile.ZipFile(file, "w") as archive:
        for step in assignment.steps:
            if (source := step.start.source).is_made_afresh:
                continue
            extract = whole_table(step.start, browser)
            if source not in members:
                members[source] = f"table-{len(members) + 1}.parquet"
                with archive.open(zipfile.ZipInfo(members[source]), "w", force_zip64=True) as member:
                    extract.write(member)
            tables[str(step.id)] = members[source]
            start = extract.analysis.with_view(all_columns=step.start.view.all_columns)
            assignment = assignment.with_step(replace(step, start=start))
        manifest = {
            "format": VERSION,
            "analysis_format": links.VERSION,
            "assignment": _ADAPTER.dump_python(assignment, mode="json", exclude_defaults=True),
            "tables": tables,
        }
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest, indent=1))


def open_upload(key: str, browser: str) -> Assignment:
    """The assignment in an uploaded file, which then leaves the store. Its tables become private uploads."""
    upload = store.find(key, browser, "The teacher's file")
    with scratch() as folder, contextlib.ExitStack() as afterwards:
        if upload.name.lower().endswith(ENDING) and upload.belongs_to(browser):
            afterwards.callback(store.delete, key, browser)
        with archive_at(upload.path, upload.name, WHAT) as archive:
            with archive.open(MANIFEST) as member:
                manifest = json.loads(member.read(links.MOST_JSON))
            links.checked_version(manifest["format"], WHAT, VERSION)
            version = links.checked_version(manifest["analysis_format"], WHAT)
            steps = dict(manifest["assignment"]).get("steps", [])
            LIMITS.check("steps", len(steps), f"{upload.name} has {len(steps)} steps", "Split it.")
            for step in steps:
                step["start"] = links.from_json(json.dumps(step["start"]).encode(), version, WHAT).alone
            assignment = _ADAPTER.validate_python(manifest["assignment"])
            members = {
                s.id: manifest["tables"][str(s.id)]
                for s in assignment.steps
                if not s.start.source.is_made_afresh
            }
            paths = {name: folder / f"{j}.parquet" for j, name in enumerate(set(members.values()))}
            for name, path in paths.items():
                unpack_table(archive, name, upload.name, path)
        for step in assignment.steps:
            if step.id in members:
                start, _ = restore(
                    step.start.with_view(all_columns=True), paths[members[step.id]], upload, browser
                )
                start = start.with_view(all_columns=step.start.view.all_columns)
                assignment = assignment.with_step(replace(step, start=start))
    return assignment
