"""A table from any library, in any types, gives the fit of the plain one."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import knotlab
from knotlab.analysis.frames import typed_frame

J = np.arange(20)
DAYS = pd.date_range("2020-01-01", periods=20)
PLAIN = pd.DataFrame({"day": DAYS, "y": J * J % 7 + J / 4, "z": J % 3 / 2, "g": [*"ba"] * 10})
EXPECTED = np.linalg.lstsq(np.column_stack([J**0, 18262 + J, PLAIN.z, PLAIN.g == "b"]), PLAIN.y)[0]
ARROW = pa.table(
    {
        "day": DAYS.date,
        "y": PLAIN.y,
        "z": [Decimal(str(z)) for z in PLAIN.z],
        "g": pa.array([*PLAIN.g]).dictionary_encode(),
        "unused": [[j] for j in range(20)],
    }
)
POLARS = pl.from_arrow(ARROW)


@pytest.mark.parametrize("data", [ARROW, ARROW.to_pandas(types_mapper=pd.ArrowDtype), POLARS])
def test_arrow_dates_decimals_and_dictionaries_keep_their_meaning(data):
    fit = knotlab.fit(data, "day", "y", covariates=["z", "g"], where={"day": ("2020-01-01", None)})
    assert fit.terms()["estimate"].tolist() == pytest.approx(EXPECTED)
    assert fit.predict(data)["fit"].tolist() == pytest.approx(fit.rows()["fitted"].tolist())


def test_a_polars_enum_declares_its_baseline():
    fit = knotlab.fit(POLARS.with_columns(pl.col("g").cast(pl.Enum(["b", "a"]))), "day", "y", group="g")
    assert fit.terms()["term"].iloc[-1] == "g: a"


def test_a_lazy_frame_is_refused_with_the_remedy():
    with pytest.raises(knotlab.KnotlabError, match="collect"):
        knotlab.fit(POLARS.lazy(), "day", "y")


@pytest.mark.parametrize("name", [lambda *parts: parts, lambda *parts: " ".join(parts).strip()])
def test_a_column_of_a_multiindex_is_named_by_its_tuple_or_its_words(name):
    columns = pd.MultiIndex.from_tuples([("day", ""), ("y", "mean"), ("y", "sd"), ("g", "first")])
    frame = PLAIN.set_axis(columns, axis=1)
    fit = knotlab.fit(frame, "day", name("y", "mean"), covariates=[name("y", "sd")], group=name("g", "first"))
    assert fit.terms()["estimate"].tolist() == pytest.approx(EXPECTED)


@pytest.mark.parametrize("label", ["2020-01-05", datetime.date(2020, 1, 5), np.datetime64("2020-01-05")])
@pytest.mark.parametrize(
    "index", [DAYS, DAYS.tz_localize("Asia/Tokyo"), pd.Index(DAYS.date), DAYS.to_period()]
)
def test_a_date_excludes_its_row_however_it_is_written(index, label):
    fit = knotlab.fit(PLAIN.set_axis(index)[::-1], "day", "y", exclude=[label])
    assert fit.rows().index.tolist() == index.delete(4)[::-1].tolist()


@pytest.mark.parametrize("label", ["2021-01-05", "2020-02", "soon", 4, None])
def test_a_label_that_names_no_row_is_refused(label):
    with pytest.raises(knotlab.KnotlabError, match="no row"):
        knotlab.fit(PLAIN.set_axis(DAYS)[::-1], "day", "y", exclude=[label])


def test_times_with_several_offsets_are_moments_on_one_axis():
    hours = pd.date_range("2021-03-27 20:00", periods=20, freq="h", tz="Europe/Paris")
    written = [datetime.datetime.fromisoformat(hour.isoformat()) for hour in hours]
    assert knotlab.fit({"t": written, "y": J}, "t", "y").terms()["estimate"][1] == pytest.approx(24)
    with pytest.raises(knotlab.KnotlabError, match="with a zone and times without"):
        knotlab.fit({"t": [datetime.datetime(2021, 1, 1), *written[1:]], "y": J}, "t", "y")


def test_a_time_with_no_offset_is_in_the_zone_of_x():
    hours = pd.date_range("2021-01-01", periods=20, freq="h", tz="America/New_York")
    frame = pd.DataFrame({"t": hours, "y": np.abs(J - 8.0)})
    fit = knotlab.fit(
        frame, "t", "y", "piecewise", knots="2021-01-01 08:00", where={"t": ("2021-01-01 02:00", None)}
    )
    assert (fit.summary()["knots"], fit.summary()["n"]) == ([hours[8]], 18)
    for new in (
        ["2021-01-01 11:00", "2021-01-01T16:00Z", "2021-01-01 17:00+01"],
        pd.to_datetime(["2021-01-01 11:00"]),
    ):
        assert fit.predict({"t": new})["fit"].tolist() == pytest.approx([3] * len(new))
    assert fit.with_knots(fit.summary()["knots"]).summary()["rss"] == pytest.approx(0, abs=1e-12)
    assert fit.plot().data


def test_the_lab_gets_a_dated_index_as_a_column():
    assert typed_frame(PLAIN.set_index("day")).equals(PLAIN)
