"""Reading a workbook, as a job."""

import io
import subprocess
from dataclasses import replace

import pandas as pd
import pytest

from knotlab.analysis.state import Source
from knotlab.analysis.tables import table_of
from knotlab.data import store
from knotlab.data.reading import ReadOptions
from knotlab.errors import TooSlowError
from knotlab.limits import LIMITS
from knotlab.runtime import jobs


@pytest.fixture
def workbook():
    pd.DataFrame({"x": range(20), "zip": 98105}).to_excel(file := io.BytesIO(), index=False)
    return Source("upload", store.save(io.BytesIO(file.getvalue()), len(file.getvalue()), "t.xlsx", "a").key)


@pytest.fixture
def processes(monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1])
    return started


def test_another_type_or_range_does_not_unpack_the_workbook_again(workbook, processes):
    changes = [
        ReadOptions(),
        ReadOptions(types=(("zip", "text"),)),
        ReadOptions(range="A1:B9"),
        ReadOptions(),
    ]
    frames = [table_of(replace(workbook, options=options), "a").frame for options in changes]
    assert [(len(frame), frame["zip"][0]) for frame in frames] == [
        (20, 98105),
        (20, "98105"),
        (8, 98105),
        (20, 98105),
    ]
    assert len(processes) == 1


def test_the_deadline_stops_the_reading_process(workbook, processes, monkeypatch, tmp_path):
    (tmp_path / "python_calamine.py").write_text("import time; time.sleep(600)")
    with monkeypatch.context() as stalled:
        stalled.setenv("PYTHONPATH", str(tmp_path))
        stalled.setattr(LIMITS, "job_seconds", 0.2)
        with pytest.raises(TooSlowError):
            jobs.run_request("read", lambda: table_of(workbook, "a"), "a", wait=60)
    assert processes[0].poll() is not None
    assert len(table_of(workbook, "a").frame) == 20
