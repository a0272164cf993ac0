"""Draws the headline rows of table.py as a bar chart in SVG."""

from html import escape
from typing import Any

GROUPS = {
    "small": "Small photos (0.2 MP)",
    "medium": "Medium photos (2.6 MP)",
    "large": "Large photos (12 to 24 MP)",
    "progressive": "Progressive photos (2.6 MP)",
}
WIDTH, LEFT, LONGEST_BAR, LINE = 760, 220, 440, 20


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def bars_of(row: dict[str, Any]) -> list[tuple[str, float, str]]:
    """The name, MP/s and colour of each bar in a row's group."""
    libjpeg = row["details"]["libjpeg"]
    bars = [
        ("octodct", row["ours"], "#0969da"),
        ("nvJPEG, best setting", row["peer"], "#6e7781"),
        (
            f"libjpeg-turbo, {libjpeg['threads']} threads",
            libjpeg["megapixels_per_second"],
            "#afb8c1",
        ),
    ]
    return [bar for bar in bars if bar[1] is not None]


def draw(results: dict[str, Any]) -> str:
    rows = {name: row for name, row in results["rows"].items() if name in GROUPS and "ours" in row}
    if not rows:
        raise SystemExit(f"the chart needs one of the rows {', '.join(GROUPS)}")
    fastest = max(speed for row in rows.values() for _, speed, _ in bars_of(row))
    device = next(iter(rows.values()))["details"]["octodct"]["device"]
    title = f"JPEG bytes to RGB in megapixels a second, on {device}"

    shapes = [text(16, 28, title, 'font-size="15" font-weight="bold"')]
    y = 40.0
    for name, row in rows.items():
        y += 1.2 * LINE
        shapes.append(text(16, y, GROUPS[name], 'font-weight="bold"'))
        for label, speed, colour in bars_of(row):
            y += LINE
            length = max(1, LONGEST_BAR * speed / fastest)
            shapes += [
                text(LEFT - 8, y, label, 'text-anchor="end"'),
                f'<rect x="{LEFT}" y="{y - 12:.0f}" width="{length:.1f}" height="15" '
                f'fill="{colour}"/>',
                text(LEFT + length + 6, y, f"{speed:,.0f}"),
            ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + LINE:.0f}" '
            'font-family="sans-serif" font-size="13" fill="#1f2328" role="img">',
            f"<title>{escape(title)}</title>",
            '<rect width="100%" height="100%" fill="#fff"/>',
            *shapes,
            "</svg>\n",
        ]
    )
