"""Native scatter charts, and the cached points that previews draw them from."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from xlbuild.workbook.description import Axis, Chart, Series
from xlbuild.workbook.theme import Theme
from xlbuild.workbook.writing.styles import GRID, INK

GREY = "#666666"
DASHES = {"dashed": "dash", "dotted": "round_dot", "linked": "dash"}


def references_in(chart: Chart) -> list[str]:
    """The cells behind each of its series' caches, in the file's order."""
    return [one for s in chart.series for one in (s.live_name, s.x, s.y) if one]


def draw(book: Any, chart: Chart, address_of: Callable[[str], str], theme: Theme) -> Any:
    drawn = book.add_chart({"type": "scatter", "subtype": "straight_with_markers"})
    # XlsxWriter would take a title such as "Win!A1" for a formula.
    drawn._process_names = lambda name, formula: (name, formula)
    font = {"name": theme.font, "size": 10, "color": INK, "bold": False}
    for series in chart.series:
        options = {"categories": f"={address_of(series.x)}", "values": f"={address_of(series.y)}"}
        name: dict[str, Any] = {"name": series.name}
        if series.live_name:
            name = {"name_formula": f"={address_of(series.live_name)}", "name_data": ["name"]}
        cached = {"categories_data": [0], "values_data": [0]}
        drawn.add_series(options | name | cached | _stroke(series, theme) | _labels(series, font))
    drawn.set_title({"name": chart.title, "name_font": font | {"size": 11, "bold": True}})
    drawn.set_x_axis(_axis(chart.x, font, address_of))
    drawn.set_y_axis(_axis(chart.y, font, address_of))
    unlisted = [at for at, series in enumerate(chart.series) if not series.in_legend]
    legend = {"position": "bottom", "font": font | {"size": 9}, "delete_series": unlisted}
    drawn.set_legend(legend if len(chart.series) > 1 else {"none": True})
    drawn.set_chartarea({"border": {"color": GRID}})
    drawn.show_hidden_data()  # the workings are folded away
    return drawn


def number_cache(encoded: list[bytes]) -> bytes:
    start = b'<c:numCache><c:formatCode>General</c:formatCode><c:ptCount val="%d"/>' % len(encoded)
    places: Sequence[int] = range(len(encoded))
    if b"null" in encoded:
        places = tuple(at for at in places if encoded[at] != b"null")
        encoded = [encoded[at] for at in places]
    return start + _points_template(places) % tuple(encoded) + b"</c:numCache>"


@lru_cache(maxsize=32)
def _points_template(places: Sequence[int]) -> bytes:
    return b"".join(b'<c:pt idx="%d"><c:v>%%s</c:v></c:pt>' % at for at in places)


def text_cache(escaped: bytes) -> bytes:
    point = b'<c:pt idx="0"><c:v>%s</c:v></c:pt>' % escaped
    return b'<c:strCache><c:ptCount val="1"/>' + point + b"</c:strCache>"


def _stroke(series: Series, theme: Theme) -> dict[str, Any]:
    colour = GREY if series.colour is None else theme.palette[series.colour % len(theme.palette)]
    line: dict[str, Any] = {"color": colour, "width": 1 if series.stroke == "thin" else 2.25}
    if series.stroke in DASHES:
        line["dash_type"] = DASHES[series.stroke]
    solid = {"border": {"color": colour}, "fill": {"color": colour}}
    faint = {"border": {"color": colour}, "fill": {"color": colour, "transparency": 60}}
    markers = {
        "points": {"type": "circle", "size": series.size or 5, **faint},
        "dots": {"type": "triangle", "size": 6, **faint},
        "marker": {"type": "diamond", "size": 10, **solid},
        "joined": {"type": "circle", "size": 6, **solid},
        "linked": {"type": "square", "size": 6, **solid},
    }
    unjoined = series.stroke in ("points", "dots", "marker", "labels")
    marker = markers.get(series.stroke, {"type": "none"})
    return {"line": {"none": True} if unjoined else line, "marker": marker}


def _labels(series: Series, font: dict[str, Any]) -> dict[str, Any]:
    if not series.labels:
        return {}
    # An invisible joiner keeps XlsxWriter from taking a label such as "Win!A1" for a formula.
    texts = [{"value": label.replace("!", "!\u2060"), "font": font} for label in series.labels]
    return {"data_labels": {"value": True, "position": "below", "custom": texts}}


def _axis(axis: Axis, font: dict[str, Any], address_of: Callable[[str], str]) -> dict[str, Any]:
    title: dict[str, Any] = {"name": axis.title}
    if axis.live_title:
        title = {"name_formula": f"={address_of(axis.live_title)}", "data": [axis.title]}
    return title | {
        "name_font": font,
        "num_font": font,
        "num_format": axis.number_format,
        "label_position": "low",
        "crossing": "min",
        "visible": axis.visible,
        "line": {"color": GREY},
        "major_gridlines": {"visible": axis.visible, "line": {"color": "#E8EAED"}},
        "major_unit": axis.step,
        "log_base": axis.log_base,
        "min": axis.bounds[0],
        "max": axis.bounds[1],
    }
