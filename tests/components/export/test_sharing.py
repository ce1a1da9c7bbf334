import datetime
import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pyarrow import parquet

from knotlab.analysis.rows import Filter
from knotlab.analysis.state import Card
from knotlab.data import store as uploads
from knotlab.data.store.records import load
from knotlab.limits import LIMITS
from knotlab.models.spec import Spec
from knotlab.settings import SETTINGS
from knotlab.storage.links import to_json
from tests.components.visitor import Visitor

ROW = np.arange(60)
TABLE = pd.DataFrame(
    {
        "day": pd.date_range("2021-01-01", periods=60).strftime("%Y-%m-%d"),
        "sales": np.abs(ROW - 25) + np.sin(ROW**2),
        "code": ROW % 3 * 5 + 5,
        "open": ROW % 4 == 0,
        "town": np.where(ROW % 5 == 0, "Secretville", "Leeds"),
        "patient": [f"secret {j}" for j in ROW],
    }
)
CSV = ("A secret title\n" + TABLE.to_csv(index=False)).encode()


@pytest.fixture
def owner():
    owner = Visitor()
    assert owner.upload("sales.csv", CSV) is None
    assert owner.edit(action="set_type", column="code", value="text") is None
    assert owner.edit(action="set_type", column="patient", value="text") is None
    spec = Spec("piecewise", knots=(18652.5,), knots_from="dragged", covariates=("code",), group="open")
    a = replace(owner.lab.analysis, cards=(Card(1, spec),), filters=(Filter("town", ("Leeds",)),))
    a = replace(a, excluded=(5, 7, 33), holdout=0.2, seed=4)
    owner.adopt(
        a.with_view(sort=("patient", True), typed=(("day", "secret"),), new_rows=a.source, picked=(8,))
    )
    return owner


def stored_uploads():
    return [load(record) for record in SETTINGS.store.glob("*.json")]


def assert_same(one, other):
    for part in ("used", "held_out", "excluded"):
        first, second = (lab.selection.frame.iloc[getattr(lab.selection, part)] for lab in (one, other))
        pd.testing.assert_frame_equal(first.reset_index(drop=True), second.reset_index(drop=True))
    first, second = (
        lab.table.frame[lab.analysis.y].iloc[list(lab.view.picked)].tolist() for lab in (one, other)
    )
    assert first == second and one.analysis.cards == other.analysis.cards
    pd.testing.assert_frame_equal(one.selected[1].terms(), other.selected[1].terms())


def assert_discreet(lab):
    assert list(lab.table.frame) == ["day", "sales", "code", "open", "town"] and len(lab.table.frame) == 48
    stored = parquet.read_table(uploads.find(lab.analysis.source.key, lab.browser).path)
    levels = [stored[name].chunk(0).dictionary for name in ("town", "code")]
    text = f"{to_json(lab.analysis)} {lab.table.notes} {stored.to_pydict()} {levels}".lower()
    assert "secret" not in text and "patient" not in text


def test_a_shared_link_opens_the_same_fit_and_nothing_else(owner):
    reply, guest = owner.post("share"), Visitor()
    assert guest.visit(reply["link"]) is None
    assert_same(owner.lab, guest.lab)
    assert_discreet(guest.lab)
    until = datetime.date.today() + datetime.timedelta(LIMITS.store_days)
    assert (
        f"can see day, sales, code, open and town in the 48 rows that pass the filter until {until}"
        in reply["said"]
    )
    assert "only in the browser that uploaded" in Visitor().visit(owner.token)
    assert "Only the browser" in guest.edit(action="delete_upload", key=guest.lab.analysis.source.key)
    assert not uploads.find(owner.lab.analysis.source.key, owner.secret).shared


def test_the_copy_records_the_rows_numbers_in_the_original_file(owner):
    (guest := Visitor()).visit(owner.post("share")["link"])
    assert guest.lab.table.lines.tolist() == (ROW[ROW % 5 > 0] + 3).tolist()


def test_sharing_twice_or_passing_a_link_on_stores_one_copy(owner):
    link, guest = owner.post("share")["link"], Visitor()
    guest.visit(link)
    assert owner.post("share")["link"] == link == guest.post("share")["link"]
    assert [upload.shared for upload in stored_uploads()].count(True) == 1


def test_everything_is_shared_when_asked_for(owner):
    owner.edit(action="show", name="all_columns", value=True)
    (guest := Visitor()).visit(owner.post("share")["link"])
    pd.testing.assert_frame_equal(guest.lab.table.frame, owner.lab.table.frame)
    assert_same(owner.lab, guest.lab)


def test_a_sample_is_shared_with_uploads_off_and_without_private_rows(owner, monkeypatch):
    rows = owner.lab.analysis.source
    monkeypatch.setattr(SETTINGS, "uploads", False)
    assert "uploads off" in owner.post("share")["error"]
    owner.edit(action="open_sample", value="quantity_sales")
    owner.adopt(owner.lab.analysis.with_view(new_rows=rows))
    guest = Visitor()
    assert guest.visit(owner.post("share")["link"]) is None
    assert_same(owner.lab, guest.lab)


def test_uploading_an_expired_file_again_restores_its_analysis(owner):
    before = owner.lab.analysis
    uploads.delete(before.source.key, owner.secret)
    assert "Upload the file again" in owner.post("share")["error"]
    assert owner.upload("renamed.csv", CSV) is None
    assert replace(owner.lab.analysis, source=before.source, view=before.view) == before
    assert owner.lab.analysis.source.options == before.source.options


def test_a_saved_file_opens_privately_on_another_server(owner, monkeypatch, tmp_path):
    saved, before, guest = owner.post("export", kind="saved"), owner.lab, Visitor()
    assert before.selected
    monkeypatch.setattr(SETTINGS, "store", tmp_path / "another")
    assert guest.upload("work.knotlab", saved) is None
    assert_same(before, guest.lab)
    assert guest.lab.view.typed == (("day", "secret"),)
    assert_discreet(guest.lab.of(guest.lab.analysis.with_view(typed=())))
    assert [(upload.name, upload.shared) for upload in stored_uploads()] == [("sales.csv", False)]


@pytest.mark.parametrize("there", ["same", "changed", "absent"])
def test_a_teachers_table_is_used_only_if_it_still_holds_the_saved_data(monkeypatch, tmp_path, there):
    monkeypatch.setattr(SETTINGS, "content", tmp_path)
    TABLE.to_csv(tmp_path / "class.csv", index=False)
    student, teacher = Visitor(), Visitor()
    student.edit(action="open_sample", value="class.csv")
    student.adopt(replace(student.lab.analysis, filters=(Filter("town", ("Leeds",)),), excluded=(7,)))
    saved, before = student.post("export", kind="saved"), student.lab
    assert before.selected and before.table
    if there == "changed":
        TABLE.assign(sales=ROW).to_csv(tmp_path / "class.csv", index=False)
    elif there == "absent":
        (tmp_path / "class.csv").unlink()
    assert teacher.upload("work.knotlab", saved) is None
    assert_same(before, teacher.lab)
    assert teacher.lab.analysis.source.kind == ("sample" if there == "same" else "upload")


def test_a_saved_simulation_keeps_its_truth():
    student, teacher = Visitor(), Visitor()
    student.edit(action="open_sample", value="wave")
    teacher.upload("work.knotlab", student.post("export", kind="saved"))
    assert teacher.lab.analysis == student.lab.analysis


def repacked(saved, **changes):
    with zipfile.ZipFile(io.BytesIO(saved)) as old, zipfile.ZipFile(file := io.BytesIO(), "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, changes.get(name.partition(".")[0], old.read(name)))
    return file.getvalue()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda saved: saved[:-40], "damaged or cut short"),
        (lambda saved: saved[:1500] + b"\xff\x00\xff" + saved[1503:], "damaged or cut short"),
        (lambda saved: CSV, "damaged or cut short"),
        (lambda saved: repacked(saved, analysis="[]"), "damaged or cut short"),
        (lambda saved: repacked(saved, table="a,b\n1,2\n3,4"), "damaged or cut short"),
        (lambda saved: repacked(saved, analysis=json.dumps({"format": 99})), "newer knotlab"),
        (lambda saved: repacked(saved, table=bytes(3_000_000)), "unpacks to 3 MB; the limit is 2 MB"),
    ],
)
def test_a_bad_saved_file_is_refused_and_leaves_nothing_behind(owner, monkeypatch, spoil, message):
    monkeypatch.setattr(LIMITS, "unpacked_mb", 2)
    assert message in Visitor().upload("work.knotlab", spoil(owner.post("export", kind="saved")))
    assert len(stored_uploads()) == 1


def test_a_saved_file_is_refused_when_uploads_are_off(owner, monkeypatch):
    saved = owner.post("export", kind="saved")
    key = uploads.save(io.BytesIO(saved), len(saved), "work.knotlab", owner.secret).key
    monkeypatch.setattr(SETTINGS, "uploads", False)
    assert "cannot open a saved analysis" in owner.edit(action="open_saved", key=key)
