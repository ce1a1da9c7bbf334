"""Reading files. A CSV is timed beside `pandas.read_csv` on its clean form, with dates parsed on both sides.

A workbook is timed beside python-calamine alone, which knotlab reads it with, and which only gives lists.
"""

import multiprocessing
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter
from python_calamine import CalamineWorkbook

from knotlab.data.reading import read_table
from knotlab.data.samples import sample

from .timing import Result, against, duration, seconds

ROWS = 1_000_000


def _table(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "day": rng.choice(pd.date_range("2000-01-01", periods=9000).strftime("%Y-%m-%d"), rows),
            "region": rng.choice(["north", "south", "east", "west"], rows),
            "units": rng.integers(0, 100_000, rows),
            "price": rng.uniform(0, 5000, rows).round(2),
            "change": rng.normal(size=rows).round(6),
        }
    )


def _messy(table: pd.DataFrame, clean: str) -> Iterator[tuple[str, str]]:
    yield "semicolons and decimal commas", clean.replace(",", ";").replace(".", ",")
    header, _, body = clean.partition("\n")
    stray = "2020-01-01,north,pending,#DIV/0!,n/a\n"
    yield "title, units, stray words, total", f"Sales\n\n{header}\n,,pcs,$,%\n{stray}{body}Total,,1,2,3\n"
    day = table["day"].str
    typed = table.assign(
        day=day[8:] + "/" + day[5:7] + "/" + day[:4], price=table["price"].map("${:,.2f}".format)
    )
    yield "currency, thousands, day-first dates", typed.to_csv(index=False)


def _peak_bytes(path: Path) -> int:
    """How far reading raises this process's peak memory, which Linux reports."""

    def status(field: str) -> int:
        return 1024 * int(Path("/proc/self/status").read_text().partition(f"{field}:")[2].split()[0])

    before = status("VmRSS")
    read_table(path)
    return status("VmHWM") - before


def _growth(small: Path, large: Path) -> Iterator[Result]:
    work = f"Read {ROWS:,} rows against {ROWS // 10:,}"
    short, long = (seconds(partial(read_table, path)) for path in (small, large))
    yield Result(f"{work}: time", f"{long / short:.1f}×", target="about 10×", met=long / short <= 12)
    if Path("/proc/self/status").exists():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
            low, high = pool.map(_peak_bytes, (small, large))
        ours = f"{high / low:.1f}× ({high / 1e6:.0f} MB)"
        yield Result(f"{work}: memory", ours, target="about 10×", met=high / low <= 12)


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    """As a spreadsheet saves it, with shared strings, and dates as formatted day numbers."""
    with xlsxwriter.Workbook(path) as book:
        sheet, dated = book.add_worksheet(), book.add_format({"num_format": "yyyy-mm-dd"})
        sheet.write_row(0, 0, table.columns)
        for place, (_, column) in enumerate(table.items()):
            if column.dtype.kind == "M":
                sheet.write_column(1, place, (column - pd.Timestamp("1899-12-30")).dt.days.tolist(), dated)
            else:
                sheet.write_column(1, place, column.tolist())


def _workbook(table: pd.DataFrame, path: Path) -> Result:
    def library() -> object:
        return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()

    _write_workbook(table, path)
    ours, theirs = seconds(partial(read_table, path)), seconds(library)
    work = f"Read a workbook of {len(table):,} rows and {table.shape[1]} columns"
    return Result(work, duration(ours), f"python-calamine alone: {duration(theirs)} ({theirs / ours:.2g}×)")


def run() -> Iterator[Result]:
    table = _table(ROWS)
    clean = table.to_csv(index=False, lineterminator="\n")
    with tempfile.TemporaryDirectory() as folder:
        large, small, other = (Path(folder, name) for name in ("large.csv", "small.csv", "other.csv"))
        large.write_text(clean)
        read_csv = partial(pd.read_csv, large, parse_dates=["day"], date_format="ISO8601")
        typed = read_table(large).frame
        pd.testing.assert_frame_equal(typed, read_csv())
        peer, ours = seconds(read_csv, 2), seconds(partial(read_table, large), 2)
        yield against(f"Read a clean CSV of {ROWS:,} rows", ours, "pandas.read_csv", peer, 1)
        for what, text in _messy(table, clean):
            other.write_text(text)
            ours = seconds(partial(read_table, other))
            beside = f"pandas.read_csv, clean: {duration(peer)}"
            yield Result(f"Read it with {what}", duration(ours), beside, "within 3×", ours <= 3 * peer)
        table[: ROWS // 10].to_csv(small, index=False)
        yield from _growth(small, large)
        homes = sample("king_county").path
        assert homes
        for frame in (read_table(homes).frame[:16_000], typed):
            yield _workbook(frame, Path(folder, "table.xlsx"))
