"""The `report.*` options."""

from dataclasses import dataclass, field
from typing import Any

from matplotlib.font_manager import get_font_names
from matplotlib.rcsetup import cycler

from phonecnn.errors import require, require_number

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
SIGNED_MAP = "RdBu_r"


@dataclass(frozen=True)
class Style:
    """`scale` multiplies every figure's size. `names` respells labels in figures and on cards.

    A `shareable` report has no corpus audio, no speakers' names and no paths.
    """

    font: str = "DejaVu Sans"
    font_size: float = 9
    scale: float = 1.0
    dpi: float = 150
    names: dict[str, str] = field(default_factory=dict)
    shareable: bool = False

    def __post_init__(self) -> None:
        require(
            self.font in get_font_names(),
            f"report.font is {self.font!r}, which is not installed. "
            f"Among those that are: {', '.join(sorted(get_font_names())[:12])}.",
        )
        require_number("report.font_size", self.font_size, least=1, below=100)
        require_number("report.scale", self.scale, least=0.1, below=10)
        require_number("report.dpi", self.dpi, least=10, below=2000)
        require(isinstance(self.names, dict), "Give report.names as in +report.names={aa:a,iy:i}.")
        require(isinstance(self.shareable, bool), "report.shareable is true or false.")

    def matplotlib_settings(self) -> dict[Any, Any]:
        return {
            "font.family": list(dict.fromkeys([self.font, "DejaVu Sans"])),
            "font.size": self.font_size,
            "text.parse_math": False,
            "axes.titlesize": "medium",
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "image.cmap": "viridis",
            "pdf.fonttype": 42,
            "savefig.dpi": self.dpi,
        }
