"""A row of the table of benchmarks."""

from dataclasses import dataclass, field

from measure import Figures

SETS = ("small", "medium", "large")
MPS = "megapixels_per_second"


@dataclass
class Row:
    ours: float
    peer: float | None  # None: the peer is not installed.
    peer_name: str
    unit: str
    target: float | None  # None: only reported.
    note: str = ""
    details: Figures = field(default_factory=dict)

    @property
    def ratio(self) -> float | None:
        if self.peer is None:
            return None
        return self.peer / self.ours if self.unit == "ms" else self.ours / self.peer

    @property
    def speed(self) -> float:
        """Our figure, turned so that more is better."""
        return 1 / self.ours if self.unit == "ms" else self.ours

    @property
    def met(self) -> bool | None:
        return None if self.ratio is None or self.target is None else self.ratio >= self.target


def routes(figures: Figures) -> str:
    """The share of each route, unless all images took the device route."""
    counts = figures["routes"]
    total = sum(counts.values())
    if counts["device"] == total:
        return ""
    return " ".join(f"{count / total:.0%} {name}" for name, count in counts.items() if count)
