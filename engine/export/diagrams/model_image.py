"""The model as PNG images for print, rendered without Qt."""

import json
import math
from bisect import bisect
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from engine.export.diagrams.flow_chart import (
    GATEWAY_LEGENDS,
    GATEWAY_SYMBOLS,
    FlowChart,
    build_flow_chart,
    wrap_label,
)
from engine.export.diagrams.graphviz_process import GraphvizProcess, LayoutError
from engine.export.diagrams.layout import LayoutEdge, build_edge, build_graph_attributes
from engine.export.xlsx.sheets import IMAGE_DPI
from engine.mining.model import Model
from engine.progress import Progress, no_progress, scale_progress

_TEXT_STYLE = {"fontname": "Arial", "fontsize": 12}
_MAX_IMAGE_INCHES = 20
"""At ``IMAGE_DPI``, this prints at about 250 dpi on a full A4 page."""
_PAGE_WIDTH, _PAGE_HEIGHT = 1300, 660
"""In points. Scaled to a landscape A4 or Letter page, this area has labels of about 7 points."""
_CIRCLE = {"fixedsize": "true", "width": 0.27, "height": 0.27, "shape": "circle"}
_GATEWAY = _CIRCLE | {"shape": "diamond", "width": 0.32, "height": 0.32, "fillcolor": "#fff7e0"}
_NODE_STYLES: dict[str, dict[str, Any]] = {
    "task": {"shape": "box", "style": "filled,rounded", "fillcolor": "#e9f0fb", "color": "#34558b"},
    "start": {"shape": "plain", "style": "", "fontname": "Arial Bold"},
    "end": {"shape": "plain", "style": "", "fontname": "Arial Bold"},
    "or": _GATEWAY | {"fontsize": 17},
    "and": _GATEWAY | {"fontsize": 17},
    "loop": _GATEWAY,
}


@dataclass(frozen=True)
class _ColumnChart:
    nodes: list[dict[str, Any]]
    links: list[LayoutEdge]
    columns: list[list[int]]
    """The node indices of each column to render. No edge joins two columns."""
    legend: str


def render_model_pages(model: Model, progress: Progress = no_progress) -> tuple[bytes, ...]:
    """Render ``model`` as the fewest PNGs that are legible at one landscape page each."""
    if not model.size:
        raise LayoutError("There is no model to draw, as no unflagged case is left to mine it from.")
    with GraphvizProcess() as graphviz:
        chart = _wrap_chart(graphviz, build_flow_chart(model.graph()), scale_progress(progress, 0, 0.2))
        pages = _split_pages(graphviz, chart, scale_progress(progress, 0.2, 0.4))
        spans = pairwise(0.4 + 0.6 * index / len(pages) for index in range(len(pages) + 1))
        requests = zip((_build_request(page, "png") for page in pages), spans, strict=True)
        return tuple(graphviz.run_dot(request, scale_progress(progress, *span)) for request, span in requests)


def _split_pages(graphviz: GraphvizProcess, chart: _ColumnChart, progress: Progress) -> list[_ColumnChart]:
    pages = [[0]]
    if len(chart.columns) > 1:
        layout = json.loads(graphviz.run_dot(_build_request(chart, "json0"), progress))
        clusters = {cluster["name"]: cluster for cluster in layout["objects"]}
        widths = [_parse_size(clusters[f"cluster{column}"])[0] for column in range(len(chart.columns))]
        for column, width in enumerate(widths[1:], 1):
            if width + sum(widths[other] for other in pages[-1]) > _PAGE_WIDTH:
                pages.append([])
            pages[-1].append(column)
    return [replace(chart, columns=[chart.columns[index] for index in page]) for page in pages]


def escape_label(text: str) -> str:
    """Wrap ``text``, and escape what Graphviz would parse as escapes, entities or HTML."""
    escapes = str.maketrans({"\\": "\\\\", "&": "&amp;", "<": "&lt;", ">": "&gt;"})
    return "\\n".join(line.translate(escapes) for line in wrap_label(text, 20))


def _wrap_chart(graphviz: GraphvizProcess, flow: FlowChart, progress: Progress) -> _ColumnChart:
    unwrapped = _build_chart(flow, [0] * len(flow.shapes))
    layout = json.loads(graphviz.run_dot(_build_request(unwrapped, "json0"), progress))
    width, height = _parse_size(layout)
    nodes = (node for node in layout["objects"] if "pos" in node)
    depths = {int(node["name"]): height - float(node["pos"].split(",")[1]) for node in nodes}
    page_count = height / _PAGE_HEIGHT
    best_count = round(math.sqrt(page_count * _PAGE_WIDTH / width))
    column_count = max(math.ceil(page_count), min(best_count, math.ceil(2 * page_count)))
    breaks = _find_column_breaks(flow, depths, column_count)
    return _build_chart(flow, [bisect(breaks, depths[node]) for node in range(len(depths))])


def _parse_size(layout: dict[str, Any]) -> tuple[float, float]:
    left, bottom, right, top = map(float, layout["bb"].split(","))
    return right - left, top - bottom


def _find_column_breaks(flow: FlowChart, depths: dict[int, float], column_count: int) -> list[float]:
    """Return the depths at which columns start: evenly spaced, but where few edges cross."""
    levels = sorted(set(depths.values()))[1:-1]
    gaps = [(upper + lower) / 2 for upper, lower in pairwise(levels)]
    spans = [sorted((depths[link.tail], depths[link.head])) for link in flow.edges]
    crossing_counts = {gap: sum(top < gap < bottom for top, bottom in spans) for gap in gaps}
    column_height = max(depths.values()) / column_count
    breaks = {
        min(gaps, key=lambda gap: crossing_counts[gap] + 100 * ((gap / column_height - column) ** 2))
        for column in range(1, column_count if gaps else 0)
    }
    return sorted(breaks)


def _build_chart(flow: FlowChart, columns: list[int]) -> _ColumnChart:
    """Assign nodes to ``columns``. An edge between two columns becomes a pair of numbered connectors."""
    nodes = [
        _NODE_STYLES[shape] | {"label": GATEWAY_SYMBOLS.get(shape) or escape_label(label)}
        for shape, label in zip(flow.shapes, flow.labels, strict=True)
    ]
    links: list[LayoutEdge] = []
    numbers: dict[int, int] = {}
    entry_nodes: dict[int, int] = {}

    def add_connector(head: int, column: int) -> int:
        number = numbers.setdefault(head, len(numbers) + 1)
        nodes.append(_CIRCLE | {"label": number, "fontsize": 11, "fillcolor": "#e4e7ec"})
        columns.append(column)
        return len(nodes) - 1

    for link in sorted(flow.edges, key=lambda link: columns[link.tail]):
        if columns[link.tail] == columns[link.head]:
            links.append(link)
            continue
        links.append(replace(link, head=add_connector(link.head, columns[link.tail])))
        if link.head not in entry_nodes:
            entry_nodes[link.head] = add_connector(link.head, columns[link.head])
            links.append(replace(link, tail=entry_nodes[link.head]))
    legend = [
        f"{GATEWAY_SYMBOLS[shape]} {GATEWAY_LEGENDS[shape]}"
        for shape in GATEWAY_SYMBOLS
        if shape in flow.shapes
    ]
    legend += ["a numbered circle continues at the same number"] if numbers else []
    groups = [[node for node, other in enumerate(columns) if other == key] for key in sorted(set(columns))]
    return _ColumnChart(nodes, links, groups, "      ".join(legend))


def _build_request(chart: _ColumnChart, output_format: str) -> dict[str, Any]:
    indices = {node: index for index, node in enumerate(node for column in chart.columns for node in column)}
    selected = (link for link in chart.links if link.tail in indices)
    links = [replace(link, tail=indices[link.tail], head=indices[link.head]) for link in selected]
    graph = build_graph_attributes(len(indices), len(links), 15) | {"nodesep": 0.2}
    if output_format == "png":
        graph |= {"dpi": IMAGE_DPI, "size": _MAX_IMAGE_INCHES, "pad": 0.15}
        # The line above the legend holds a space, because Graphviz crashes on an empty one.
        graph |= _TEXT_STYLE | {"label": f" \\n{chart.legend}"} if chart.legend else {}
    return {
        "format": output_format,
        "graph": graph,
        "node": _TEXT_STYLE | {"style": "filled", "color": "#475467", "height": 0.3, "margin": "0.08,0.04"},
        "edge": {"color": "#475467", "arrowsize": 0.6},
        "nodes": [chart.nodes[node] for node in indices],
        "edges": [build_edge(link) for link in links],
        "clusters": [[indices[node] for node in column] for column in chart.columns],
    }
