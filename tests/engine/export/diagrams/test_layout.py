import os
import random
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest

import engine
from engine.errors import Cancelled
from engine.export.diagrams.graphviz_process import MAX_NODES, GraphvizProcess, LayoutError
from engine.export.diagrams.layout import LayoutEdge, NodeBox, compute_layout
from engine.export.diagrams.model_image import escape_label
from engine.progress import no_progress

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(engine.__file__).parent.parent)}


def make_random_graph(node_count, edge_count):
    rng = random.Random(0)
    pairs = [
        LayoutEdge(rng.randrange(node_count), rng.randrange(node_count), label_length=2)
        for _ in range(edge_count)
    ]
    return [NodeBox(100, 30)] * node_count, pairs


def test_links_run_from_tail_to_head_and_the_flow_runs_down():
    links = [
        LayoutEdge(0, 1),
        LayoutEdge(1, 2, label_length=3),
        LayoutEdge(2, 0, is_backward=True),
        LayoutEdge(1, 1),
    ]
    layout = compute_layout([NodeBox(100, 30)] * 3, links)
    depths = [y for _, y in layout.centers]
    assert depths == sorted(depths)
    for link, route in zip(links, layout.routes, strict=True):
        for node, (x, y) in ((link.tail, route.curve[0]), (link.head, route.tip)):
            assert abs(x - layout.centers[node][0]) <= 52
            assert abs(y - layout.centers[node][1]) <= 17
        assert (route.label is not None) == bool(link.label_length)
    assert "pygraphviz" not in sys.modules
    left, right = compute_layout([NodeBox(100, 30)] * 2, links[:1], is_horizontal=True).centers
    assert left[0] < right[0] and left[1] == right[1]


def test_a_dense_graph_is_laid_out():
    assert len(compute_layout(*make_random_graph(100, 400)).routes) == 400


def test_too_large_a_graph_is_refused():
    with pytest.raises(LayoutError, match="at most 2,000"):
        compute_layout([NodeBox(10, 10)] * (MAX_NODES + 1), [])


def test_cancelling_kills_the_child_process():
    before = set(psutil.Process().children())
    running = []

    def cancel_layout(fraction, stage):
        running.extend(set(psutil.Process().children()) - before)
        raise Cancelled

    with pytest.raises(Cancelled):
        compute_layout(*make_random_graph(1000, 1600), cancel_layout)
    assert running
    assert not any(child.is_running() for child in running)


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from engine.export.diagrams.layout import NodeBox, compute_layout\n"
        "print('started')\n"
        "print(len(compute_layout([NodeBox(9, 9)], []).centers))\n",
        encoding="utf-8",
    )
    process = subprocess.run([sys.executable, script], env=ENVIRONMENT, capture_output=True, text=True)
    assert process.stdout.split() == ["started", "1"]


@pytest.mark.skipif(sys.platform == "darwin", reason="there the child has only its timeout")
def test_a_busy_child_ends_when_its_parent_is_killed():
    script = (
        "import os, psutil\n"
        "from engine.export.diagrams.layout import NodeBox, LayoutEdge, compute_layout\n"
        "def report(done, stage):\n"
        "    for child in psutil.Process().children(recursive=True):\n"
        "        if child.cpu_times().user > 0.4:\n"
        "            print(child.pid, flush=True)\n"
        "            os._exit(1)\n"
        "links = [LayoutEdge(n % 1000, n * n % 997) for n in range(1700)]\n"
        "compute_layout([NodeBox(99, 30)] * 1000, links, report)\n"
    )
    process = subprocess.run([sys.executable, "-c", script], env=ENVIRONMENT, capture_output=True, text=True)
    try:
        child = psutil.Process(int(process.stdout))
        _, alive = psutil.wait_procs([child], timeout=1)
        assert not alive or child.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        pass


def test_labels_are_rendered_verbatim():
    names = [
        "<b>Pay</b>",
        "<Pay>",
        r"C:\new\N\G\l",
        "ends in \\",
        "R&amp;D &#65;",
        'say "hi"',
        "{a|b}",
        "审批 é",
    ]
    nodes = [{"label": escape_label(name)} for name in names]
    request = {"format": "svg", "graph": {}, "node": {}, "edge": {}, "nodes": nodes, "edges": []}
    with GraphvizProcess() as graphviz:
        svg = ElementTree.fromstring(graphviz.run_dot(request, no_progress))
    assert [text.text for text in svg.iterfind(".//{*}text")] == names


def test_one_process_serves_several_requests_and_reports_its_failure():
    def make_request(label):
        return {
            "format": "svg",
            "graph": {},
            "node": {},
            "edge": {},
            "nodes": [{"label": label}],
            "edges": [],
        }

    with GraphvizProcess() as graphviz:
        for label in ("First", "Second"):
            assert label.encode() in graphviz.run_dot(make_request(label), no_progress)
        for _ in range(2):
            with pytest.raises(LayoutError, match="stopped with code 1"):
                graphviz.run_dot({"nodes": []}, no_progress)
