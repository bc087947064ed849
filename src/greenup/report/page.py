"""One self-contained HTML page."""

import base64
import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import pandas as pd
from matplotlib.axes import Axes

from greenup import __version__
from greenup.report.plots import STYLE

MOST_ROWS, MOST_NOTES = 500, 300


def number(value: float) -> str:
    """Three significant digits, or all that stand before the point."""
    if pd.isna(value):
        return ""
    decimals = sum(0 < abs(value) < limit for limit in (100, 10, 1))
    return f"{value:,.{decimals}f}"


def remarks(rows: pd.DataFrame, key: str) -> list[str]:
    """The commonest of the rows' `flags`, each with the names that it holds for."""
    each = rows.assign(flags=rows["flags"].str.split("; ")).explode("flags").query("flags != ''")
    groups = sorted(each.groupby("flags")[key].unique().items(), key=lambda group: -len(group[1]))
    lines = [
        f"{', '.join(names) if len(names) < 4 else f'{len(names):,} {key}s'}: {flag}." for flag, names in groups[:5]
    ]
    return lines + [f"The table's last column has {len(groups) - 5:,} more remarks."] * (len(groups) > 5)


def _cell(value: Any) -> tuple[str, float | None]:
    """What a cell shows, and the number by which it sorts."""
    if pd.isna(value):
        return "", None
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}", None
    return (
        (number(value), value) if isinstance(value, float) else (str(value), value if isinstance(value, int) else None)
    )


class Page:
    def __init__(self) -> None:
        self.blocks: list[tuple[str, Any]] = []

    def answers(self, cards: Iterable[tuple[str, str, str]]) -> None:
        """The results that the page leads with: a label, a value and a remark each."""
        self.blocks.append(("answers", list(cards)))

    def heading(self, text: str) -> None:
        self.blocks.append(("heading", text))

    def text(self, *paragraphs: str) -> None:
        self.blocks += [("text", paragraph) for paragraph in paragraphs if paragraph]

    def cautions(self, lines: Iterable[str]) -> None:
        if lines := list(lines):
            self.blocks.append(("cautions", lines))

    def figures(self, panels: Iterable[Axes]) -> None:
        pictures = []
        for axes in panels:
            file, figure = io.BytesIO(), axes.get_figure(root=True)
            assert figure
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing")
                figure.savefig(file, format="png", dpi=130, pil_kwargs={"compress_level": 3})
            pictures.append(
                (figure.get_suptitle() or axes.get_title("left"), base64.b64encode(file.getvalue()).decode())
            )
        self.blocks.append(("figures", pictures))

    def table(self, frame: pd.DataFrame, labels: dict[str, str]) -> None:
        """A sortable table of the columns that have a label and a value."""
        shown = frame.filter(labels).head(MOST_ROWS).replace("", None).dropna(axis=1, how="all")
        rows = [[_cell(value) for value in row] for row in shown.astype(object).to_numpy()]
        self.blocks.append(("table", ([labels[name] for name in shown], rows)))
        if len(frame) > MOST_ROWS:
            self.text(f"These are the first {MOST_ROWS} of {len(frame):,} rows. The CSV file has them all.")

    def notes(self, notes: Iterable[str]) -> None:
        lines = list(notes)
        self.heading("What was converted, filled or dropped")
        more = [f"{len(lines) - MOST_NOTES:,} more: `greenup check` prints them all."] * (len(lines) > MOST_NOTES)
        self.blocks.append(("notes", lines[:MOST_NOTES] + more) if lines else ("text", "Nothing."))


@contextmanager
def report(folder: Path, title: str, simulated: bool, credit: str) -> Iterator[Page]:
    """A page that is written as report.html when the block ends. Figures made inside it take the house style."""
    page = Page()
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        yield page
    template = jinja2.Environment(loader=jinja2.PackageLoader("greenup.report", "."), autoescape=True).get_template(
        "page.html"
    )
    html = template.render(title=title, simulated=simulated, credit=credit, blocks=page.blocks, version=__version__)
    (folder / "report.html").write_text(html, "utf-8")
