import ast
import re
from pathlib import Path

import pytest

import engine
from engine.audit.controls import Control
from engine.audit.plan import Plan
from engine.audit.project import Project, save_project
from engine.audit.reviews import Reviews
from engine.mining.constraints.rules import Rule
from tests.support.audit import build_purchase_cases, write_csv

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("resources/guide/*.md")]
TEXTS = {page: page.read_text(encoding="utf-8") for page in sorted(PAGES)}


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = write_csv(tmp_path / "purchases.csv", build_purchase_cases())
    header, *rows = path.read_text().splitlines()
    Path("orders.csv").write_text(
        "".join([f"{header},PO,Item\n", *(f"{row},{row.split(',')[0]},10\n" for row in rows)])
    )
    plan = Plan(controls=(Control(Rule.CONTAINS, "Approve"),))
    save_project(
        Project.from_source(engine.read_log(path).source, plan, Reviews()), Path("purchases.traceaudit")
    )


@pytest.mark.parametrize(
    "page", [page for page in TEXTS if "```python" in TEXTS[page]], ids=lambda page: page.name
)
def test_examples_run_and_give_the_values_in_their_comments(page, example_files):
    namespace = {"engine": engine}
    for example in re.findall(r"```python\n(.*?)```", TEXTS[page], re.DOTALL):
        for statement in ast.parse(example).body:
            code = ast.unparse(statement)
            if match := re.search(r"  # (\d+|True|False|'.*')$", example.splitlines()[statement.lineno - 1]):
                assert repr(eval(code, namespace)) == match[1]
            else:
                exec(code, namespace)


@pytest.mark.parametrize("page", TEXTS, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", TEXTS[page]):
        path = (page.parent / target).resolve() if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in [
                re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings
            ]
