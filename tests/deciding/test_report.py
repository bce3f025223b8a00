import csv
import io

import networkx as nx
import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import enero
from enero.inputs.sources import as_topology
from enero.network.topology import Topology
from enero.review.drawing import WIDTH, node_positions
from enero.review.report import report_page
from enero.review.review import review_plan
from enero.review.tables import csv_files
from tests.helpers import find_program, run_enero, square

HOSTILE = ["<script>document.title='x'</script>", "=1+1", 'it\'s "so"', "two\nlines"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=find_program("chromium"), args=flags)


@pytest.fixture
def visit(browser):
    page, troubles = browser.new_page(), []
    page.on("pageerror", troubles.append)
    page.on("console", troubles.append)
    page.on("request", lambda request: request.url.startswith("file:") or troubles.append(request))
    yield lambda path: page.goto(path.as_uri()) and page
    page.close()
    assert not troubles


@pytest.fixture
def hostile_review():
    topology, volumes = square()
    links = zip(topology.tails, topology.heads, topology.capacities, topology.weights, strict=True)
    topology = Topology.from_links(HOSTILE, links, notes=[HOSTILE[0]])
    return review_plan(topology, volumes, enero.optimize(topology, volumes))


def chosen_links(page, when):
    shapes = page.locator(f"#{when} path.chosen").all()
    return sorted(int(shape.get_attribute("data-link")) for shape in shapes)


def test_the_page_draws_highlights_and_sorts(square_files, tmp_path, visit):
    run_enero("optimize", *square_files, "-o", "plan.json")
    assert run_enero("report", *square_files, "plan.json", "--csv", "tables").returncode == 0
    page = visit(tmp_path / "report.html")
    assert page.inner_text("#mlu") == "120.0% → 60.0%"
    colour = "shape => getComputedStyle(shape).stroke"
    before, after = (
        page.eval_on_selector(f"#{w} [data-link='0']", colour) for w in ("before", "after")
    )
    assert (before, after) == ("rgb(181, 18, 27)", "rgb(31, 95, 166)")

    page.click("#tunnels tbody tr")
    assert (chosen_links(page, "before"), chosen_links(page, "after")) == ([0, 1], [2, 3])
    page.keyboard.press("Enter")
    assert chosen_links(page, "after") == []

    for order in (["12", "8", *"000000"], [*"000000", "8", "12"]):
        page.click("#links >> text=Load before")
        assert page.locator("#links td:nth-child(5)").all_inner_texts() == order
    page.click("#failures >> text=What fails")
    assert page.locator("#failures td:nth-child(2)").all_inner_texts()[:3] == [
        "a",
        "a - b",
        "a - c",
    ]

    (tunnel,) = csv.DictReader((tmp_path / "tables/tunnels.csv").read_text().splitlines())
    assert list(tunnel.values()) == ["a", "c", "", "d", "6.0", "2.0"]


def test_a_report_never_writes_over_the_plan(square_files, tmp_path):
    (tmp_path / "plan.json").write_text(plan := enero.optimize(*square_files).to_json())
    assert run_enero("report", *square_files, "plan.json", "-o", "plan.json").returncode == 2
    assert (tmp_path / "plan.json").read_text() == plan


def test_names_stay_text_in_the_page(hostile_review, tmp_path, visit):
    (tmp_path / "page.html").write_text(report_page(hostile_review, HOSTILE[0], 0.6))
    page = visit(tmp_path / "page.html")
    assert page.title().startswith("<script>")
    assert page.locator("script").count() == 1
    assert page.locator("#before circle title").all_text_contents() == HOSTILE
    cells = page.locator("#tunnels td").all_text_contents()
    assert cells[:4] == [HOSTILE[0], HOSTILE[2], "", HOSTILE[3]]


def test_names_stay_text_in_csv(hostile_review):
    text = csv_files(hostile_review)["links.csv"].decode()
    rows = list(csv.DictReader(io.StringIO(text, newline="")))
    assert {row["source"] for row in rows} == {*HOSTILE, "'=1+1"} - {"=1+1"}
    assert [float(row["utilisation_after"]) for row in rows[:4]] == [0.6, 0.2, 0.6, 0.6]


def test_coordinates_are_kept_and_the_missing_ones_lie_between():
    links = [(a, b, 1, 1) for i in range(3) for a, b in ((i, i + 1), (i + 1, i))]
    places = np.array([[0, 50], [np.nan, np.nan], [10, 50], [10, 40]])
    points, _, located = node_positions(Topology.from_links("wxyz", links, places))
    (west, north), (between, _), (east, level), (also_east, south) = points
    assert located == 3
    assert west < between < east == also_east
    assert north == level < south


@pytest.mark.parametrize("graph", [nx.path_graph(2), nx.cycle_graph(9), nx.Graph([(0, 1), (2, 3)])])
def test_without_coordinates_nodes_lie_apart_on_the_page(graph):
    nx.set_edge_attributes(graph, 1, "capacity")
    points, height, _ = node_positions(as_topology(graph))
    apart = np.linalg.norm(points[:, None] - points, axis=2) + 1000 * np.eye(len(points))
    assert apart.min() > 100
    assert ((points > 0) & (points < (WIDTH, height))).all()
