"""Line plots as SVG."""

import io
from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure


def line_plot(curves: Mapping[str, tuple[Any, Any]], x_label: str, y_label: str, log_x: bool = False) -> bytes:
    """Named curves, each given as its x and y values."""
    figure = Figure(figsize=(6, 4), layout="tight")
    axes = figure.subplots()
    for name, (x, y) in curves.items():
        axes.plot(x, y, label=name)
    axes.set(xlabel=x_label, ylabel=y_label, xscale="log" if log_x else "linear")
    axes.grid(alpha=0.3)
    if curves:
        axes.legend()
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()
