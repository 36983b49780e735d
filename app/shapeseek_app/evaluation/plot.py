"""The precision-recall plot."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from shapeseek.disk import replacing
from shapeseek_app.evaluation.metrics import RECALL_LEVELS


def plot_precision(curves: Mapping[str, Sequence[float]], path: Path) -> None:
    """Draw named curves of precision at RECALL_LEVELS, in the format of the path's extension."""
    figure = Figure(figsize=(6, 4.5), dpi=150, layout="constrained")
    axes = figure.add_subplot(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1))
    for name, precision in curves.items():
        axes.plot(RECALL_LEVELS, precision, marker="o", markersize=3, label=name, clip_on=False)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", frameon=False, ncols=2)
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix.lstrip(".").lower())
