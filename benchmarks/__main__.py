"""`python -m benchmarks [NAME …]` prints each benchmark's results as a Markdown table."""

import importlib
import os
import sys

NAMES = (
    "fitting",
    "dragging",
    "serving",
    "probes",
    "teaching",
    "search",
    "reading",
    "smoothers",
    "regression",
    "outliers",
    "doors",
    "clicks",
    "classroom",
    "load",
    "crowding",
    "memory",
)

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for knotlab and its peers alike
for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}\n\n| Work | knotlab | Peer | Target | Met |\n| --- | --- | --- | --- | --- |")
    for row in importlib.import_module(f"benchmarks.{name}").run():
        met = {True: "yes", False: "**no**", None: ""}[None if row.met is None else bool(row.met)]
        print(f"| {row.work} | {row.ours} | {row.peer} | {row.target} | {met} |", flush=True)
