"""Draws a report's tables as bars: the median, with a line from the least to the most."""

import statistics
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .report import Table, number

# Text stays text, which keeps the file small, and the same figures give the same file.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "stoker", "font.size": 9}


def draw(tables: Sequence[Table], path: Path) -> None:
    heights = [0.5 + 0.28 * len(table.rows) for table in tables]
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(7.5, sum(heights)), layout="constrained")
        panels = figure.subplots(len(tables), squeeze=False, height_ratios=heights)
        for (panel,), table in zip(panels, tables):
            for place, (name, values) in enumerate(table.rows.items()):
                median = statistics.median(values)
                panel.barh(place, median, color="#d9622b" if "stoker" in name else "#8a94a0")
                panel.plot([min(values), max(values)], [place, place], color="black", linewidth=1)
                panel.annotate(number(median), (max(values), place), (4, 0), textcoords="offset points",
                               va="center")
            panel.set_yticks(range(len(table.rows)), [name.replace("`", "") for name in table.rows])
            panel.set_xticks([])
            panel.set_title(table.unit, loc="left", fontsize=9, fontweight="bold")
            panel.margins(x=0.15)
            panel.invert_yaxis()
            panel.spines[["top", "right", "bottom"]].set_visible(False)
        figure.savefig(path, metadata={"Date": None})
