"""Builds the diagram spec of the mined model, optionally with one case included."""

from collections.abc import Sequence
from dataclasses import replace

from engine.detection.alignment import AlignmentMove
from engine.detection.deviation import DeviationKind
from engine.detection.explanations.statement import format_activity_list
from engine.detection.result import Result
from engine.export.diagrams.flow_chart import GATEWAY_LEGENDS, GATEWAY_SYMBOLS, FlowChart, build_flow_chart
from engine.export.diagrams.graphviz_process import MAX_NODES, LayoutError
from engine.formatting import format_count
from gui.diagram.spec import DiagramSpec, EdgeSpec, ElementStyle, NodeSpec
from gui.widgets.formatting import format_case_name, format_percent


def build_model_spec(result: Result, case: int | None) -> DiagramSpec:
    if result.model.size + 2 > MAX_NODES:
        raise LayoutError(
            f"The model has {result.model.size:,} parts, too many to show. Lower “Cases covered”."
        )
    spec = _build_without_case(result) if case is None else _build_with_case(result, case)
    if result.is_partial:
        return replace(spec, caption=f"Partial result: more cases might be flagged. {spec.caption}")
    return spec


def _build_without_case(result: Result) -> DiagramSpec:
    chart = build_flow_chart(result.model.graph())
    caption = (
        f"Mined from the commonest traces, which make up {format_percent(result.model_coverage)} "
        f"of the unflagged{', complete' if result.is_incomplete.any() else ''} cases."
    )
    return DiagramSpec(
        _build_nodes(chart),
        tuple(map(EdgeSpec, chart.edges)),
        chart.start_node,
        caption,
        _build_legend(chart),
    )


def _build_with_case(result: Result, case: int) -> DiagramSpec:
    variants = result.log.variants
    inclusion = result.model.inclusion(variants.get_activity_names(int(variants.variant_of_case[case])))
    if len(inclusion.graph) + 2 > MAX_NODES:
        parts = format_count(inclusion.cost, "part")
        raise LayoutError(f"With this case, which adds {parts}, the model is too large to draw.")
    chart = build_flow_chart(inclusion.graph)
    marks, absent_activities = _mark_nodes(chart, inclusion.path, result.compare(case))
    styles = dict.fromkeys((*inclusion.path, chart.start_node, chart.end_node), ElementStyle.HIGHLIGHTED)
    styles |= dict.fromkeys(inclusion.added, ElementStyle.ADDED)
    nodes, edges, legend = [], [], [("━", "accent", "the path of this case")]
    for index, node in enumerate(_build_nodes(chart)):
        nodes.append(replace(node, style=styles.get(index, ElementStyle.FADED), mark=marks.get(index)))
    for link in chart.edges:
        is_on_path = (link.tail, link.head) in inclusion.edges or max(
            link.tail, link.head
        ) >= chart.start_node
        edges.append(EdgeSpec(link, style=ElementStyle.HIGHLIGHTED if is_on_path else ElementStyle.FADED))
    if inclusion.added:
        legend.append(("■", "good", "added: each box or diamond costs 1"))
    caption = _describe_cost(result, case, inclusion.cost)
    if absent_activities:
        caption += (
            f" Missing from the case, and not in this model: {format_activity_list(absent_activities)}."
        )
    focus = min(marks or inclusion.added, default=chart.start_node)
    return DiagramSpec(tuple(nodes), tuple(edges), focus, caption, (*legend, *_build_legend(chart)))


def _describe_cost(result: Result, case: int, added_count: int) -> str:
    name, cost = format_case_name(str(result.log.case_ids[case])), int(result.inclusion_costs[case])
    if added_count:
        caption = f"Fitting {name} adds the {format_count(added_count, 'part')} in green"
    else:
        caption = f"The steps of {name} fit this model as it is"
    if added_count == cost:
        return f"{caption}, so its cost is {cost:,}."
    method = result.options.method.capitalize()
    return (
        f"{caption}. Its cost in the table, {cost:,}, was measured against the {method} method’s own model."
    )


def _mark_nodes(
    chart: FlowChart, path: Sequence[int], moves: Sequence[AlignmentMove]
) -> tuple[dict[int, DeviationKind], list[str]]:
    """Return the deviation kind of each deviating node, and the missing activities that have no node."""
    visited = [node for node in path if chart.shapes[node] == "task"]
    marks: dict[int, DeviationKind] = {}
    absent_activities: dict[str, None] = {}
    last = -1
    for move in moves:
        if move.position is not None:
            last = visited[move.position]
            if move.kind:
                marks.setdefault(last, move.kind)
        elif move.kind is DeviationKind.MISSING and move.normal is not None:
            candidates = [node for node in range(chart.start_node) if chart.labels[node] == move.normal]
            if candidates:
                # Nodes are in reading order, so the skipped node is the next one with that label.
                nearest = min((node in visited, node < last, abs(node - last), node) for node in candidates)
                marks.setdefault(nearest[-1], DeviationKind.MISSING)
            else:
                absent_activities[move.normal] = None
    return marks, list(absent_activities)


def _build_nodes(chart: FlowChart) -> tuple[NodeSpec, ...]:
    return tuple(
        NodeSpec(
            shape, label, tooltip=GATEWAY_LEGENDS[shape].capitalize() if shape in GATEWAY_LEGENDS else label
        )
        for shape, label in zip(chart.shapes, chart.labels, strict=True)
    )


def _build_legend(chart: FlowChart) -> tuple[tuple[str, str, str], ...]:
    return tuple(
        (GATEWAY_SYMBOLS[shape], "text", GATEWAY_LEGENDS[shape])
        for shape in GATEWAY_SYMBOLS
        if shape in chart.shapes
    )
