"""Builds the diagram spec of a directly-follows graph."""

import math
from dataclasses import dataclass

from engine.export.diagrams.layout import LayoutEdge
from engine.formatting import format_count
from engine.mining.dfg import START, DirectlyFollowsGraph
from gui.diagram.spec import DiagramSpec, EdgeSpec, NodeSpec
from gui.widgets.formatting import format_percent

_MAX_EDGES = 250
_LEGEND = (("■", "accent", "stronger colour and thicker lines are more frequent"),)


@dataclass(frozen=True, eq=False)
class MapSpec(DiagramSpec):
    dfg: DirectlyFollowsGraph
    dfg_edges: tuple[int, ...]
    """For each of ``edges``, its index in ``dfg``."""


def build_map_spec(dfg: DirectlyFollowsGraph, detail: float) -> MapSpec:
    dfg_edges = dfg.select_edges(detail, _MAX_EDGES).tolist()
    total_cases = int(dfg.case_counts[START])
    nodes = [
        NodeSpec("start", "Start", format_count(total_cases)),
        NodeSpec("end", "End", format_count(total_cases)),
    ]
    max_event_count = dfg.event_counts[2:].max(initial=1)
    for name, event_count, case_count in zip(
        dfg.names[2:], dfg.event_counts[2:], dfg.case_counts[2:], strict=True
    ):
        cases = f"{format_count(case_count)} ({format_percent(case_count / total_cases)})"
        tooltip = f"{name}\n{format_count(event_count, 'time')}, in {cases}"
        nodes.append(
            NodeSpec("task", name, tooltip, f"{event_count:,}", float(event_count / max_event_count))
        )
    edges = []
    for dfg_edge in dfg_edges:
        tail, head, count = int(dfg.tails[dfg_edge]), int(dfg.heads[dfg_edge]), int(dfg.edge_counts[dfg_edge])
        strength = count / int(dfg.edge_counts[0])
        link = LayoutEdge(
            tail,
            head,
            1 + round(20 * strength),
            dfg.is_backward_edge(dfg_edge),
            label_length=len(f"{count:,}"),
        )
        tooltip = f"{nodes[tail].label} → {nodes[head].label}\n{format_count(count, 'time')}"
        edges.append(EdgeSpec(link, tooltip, f"{count:,}", math.sqrt(strength) * 0.6 + strength * 0.4))
    shown_count = len(nodes) - 2
    shown_fraction = dfg.edge_counts[dfg_edges].sum() / max(dfg.edge_counts.sum(), 1)
    caption = (
        f"All {format_count(total_cases)} in scope, flagged or not. Numbers count how often; "
        f"the paths shown carry {format_percent(shown_fraction)} of the moves"
    )
    if shown_count < dfg.activity_count:
        caption += f", passing over the {dfg.activity_count - shown_count:,} rarest of the activities"
    return MapSpec(tuple(nodes), tuple(edges), START, f"{caption}.", _LEGEND, dfg, tuple(dfg_edges))
