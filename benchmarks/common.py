"""What the benchmark scripts share."""

import os
import statistics
import timeit
from pathlib import Path

import pandas as pd


def data_folder() -> Path:
    if "GREENUP_DATA" not in os.environ:
        raise SystemExit("Set GREENUP_DATA to the folder of data sets. See docs/benchmarks.md.")
    return Path(os.environ["GREENUP_DATA"])


def show(title: str, table: pd.DataFrame) -> None:
    """Print as Markdown."""

    def cell(value):
        if pd.isna(value):
            return ""
        return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}") if isinstance(value, float) else str(value)

    rows = [table.columns, ["---"] * table.shape[1], *table.to_numpy(object)]
    print(f"\n{title}\n", *("| " + " | ".join(map(cell, row)) + " |" for row in rows), sep="\n", flush=True)


def seconds(action, repeats=3, warm_up=True):
    """The median time of an action."""
    if warm_up:
        action()
    return statistics.median(timeit.repeat(action, repeat=repeats, number=1))
