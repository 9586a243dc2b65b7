"""DOT is read as Graphviz reads it, and dagitty's format as dagitty does."""

import json
import shutil
import subprocess
from itertools import pairwise

import networkx as nx
import pytest
from hypothesis import given, settings

from symcausal.errors import InputError
from symcausal.formats.diagram import Diagram
from symcausal.formats.sources import read_source
from symcausal.graphs.graph import Graph
from tests import oracle

needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("digraph { Z -> X, Y; X -> Y }", "Z -> X -> Y; Z -> Y"),
        ("digraph { A -> B, C -> D }", "A -> {B C} -> D"),
        ("digraph { U, V [latent=true]; U, V -> X }", "{U V} -> X; latent U, V"),
        ("digraph { node []; EDGE []; Graph []; X -> Y }", "X -> Y"),
        ('digraph { "node" [latent=true] }', "node; latent node"),
        ("digraph 'a title' { 'X 1' -> Y [dir = 'both', label = 'a, b'] }", '"X 1" <-> Y'),
        ("strict digraph { X -> Y; X -> Y [dir=both] }", "X <-> Y"),
        ("strict digraph { X -> Y; edge [dir=both] X -> Y }", "X -> Y"),
        ("digraph { X -> Y; X -> Y [dir=both] }", "X -> Y; X <-> Y"),
        ("digraph { X -> Y [key=k]; X -> Y [key=k, dir=both] }", "X <-> Y"),
        ('digraph /* c */ "a" + "b" { "a" + "b" -> <c> -> d:p:n }', "ab -> c -> d"),
        ("digraph { X -> Y [dir=both/* c */, label=<-1<b>!</b>>] }", "X <-> Y"),
        ('digraph { node [latent=true] U; X [latent=""] U -> X }', "U -> X; latent U"),
        ("digraph { subgraph s { node [latent=1] } X subgraph s { U } }", "X; U; latent U"),
        ("digraph { { subgraph s { A } } X -> subgraph s { B } }", "A; X -> B"),
        ("digraph { U [unobserved=yes] V [hidden=true] }", "U; V; latent U, V"),
        (r'digraph { "\alpha" -> "b\\" }', r'"\\alpha" -> "b\\\\"'),
        ("dag { Z -> Y [style=invis]; X -> Y [dir=both, arrowhead=none] }", "{Z X} -> Y"),
        ("strict dag { X -> Y X <-> Y }", "X -> Y; X <-> Y"),
        (
            'dag { graph [bb="0,0,1,1"] edge [latent] Graph [u=1] }',
            "edge; Graph; latent edge, Graph",
        ),
        ('dag { "a" + "b" -> ; 2nd -> x.1 }', "ab -> 2nd -> x.1"),
        ("dag { A -> B, C -> D }", "A -> B; C -> D"),
        ("dag { X -> {A -> B} -> Y }", "X -> {A B} -> Y; A -> B"),
        (r'dag { "a\\"b" }', r'"a\\\"b"'),
    ],
)
def test_a_diagram_has_what_its_own_tool_sees(text, meant):
    assert Graph(text) == Graph(meant)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("digraph { 2nd -> Y }", "the nodes `2` and `nd`"),
        ("digraph { x.1 -> Y }", "the nodes `x` and `.1`"),
        ("digraph { IL-6 -> Y }", 'write "IL-6"'),
        ("dag { IL-6 -> Y }", 'write "IL-6"'),
        ("digraph { X' -> Y' }", "cannot stand here"),
        ("digraph { X -> Node }", "keyword"),
        ("digraph { X -> Y [dir=Both] }", "lower case"),
        ("digraph { X -> Y [dir=bidirected] }", "one of forward"),
        ("digraph { {U V} [latent=true] }", "marks no variable"),
        ("digraph { U -> X [latent=true] }", "marks no variable"),
        ("dag { U -> X [latent] }", "marks no variable"),
        ("digraph { U [latent=maybe] }", "`true` or `false`"),
        ("digraph { U [latent=true, observed=yes] }", "both"),
        ("strict digraph { X -> Y [key=1] X -> Y [key=2] }", "one edge for each pair"),
        ("digraph { X -> Y } digraph { Y -> Z }", "cannot stand here"),
        ("dag { Z -> X, Y }", "no lists"),
        ("dag { U, V [latent] }", "no lists"),
        ("dag { node [latent] U }", "in DOT"),
        ("dag { subgraph s { U } }", "in DOT"),
        ("dag { U [latent=false] }", "leave it out"),
        ("dag { U [observed=no] }", "the mark is `latent`"),
        ("dag { X [Exposure] }", "the mark is `exposure`"),
        ("dag { smoking -> cancer age -> Cancer }", "letter case"),
        ("digraph { smoking -> cancer age -> Cancer }", "letter case"),
        ("air quality -> Y; Z -> Air quality", "letter case"),
        ("latent U -> {X Y}", "a mark or part of a name"),
    ],
)
def test_text_that_its_tool_would_misread_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        Graph(text)


def test_networkx_attributes_from_dot_mean_what_they_did_there():
    network = nx.DiGraph([("X", "Y", {"dir": '"both"'}), ("Y", "U", {"style": "invis"})])
    network.nodes["U"]["observed"] = '"no"'
    assert Graph(network) == Graph("X <-> Y; U; latent U")


def test_dagitty_is_given_only_what_it_can_read():
    written = Graph(Diagram(["age", "Age", r"\b"], positions={"age": (1e-5, 1e22)})).to_dagitty()
    assert written == f'dag {{\n"age" [pos="0.00001,{10**22}"]\n"Age"\n"\\b"\n}}\n'
    for name in "node", "graph", "a\\":
        with pytest.raises(InputError, match="rename it"):
            Graph([(name, "Y")]).to_dagitty()


def seen_by_graphviz(text):
    """The nodes, the hidden ones, and each edge by where Graphviz draws its arrowheads."""
    done = subprocess.run(
        ["dot", "-Tjson"], input=text, capture_output=True, encoding="utf-8", check=True
    )
    drawn = json.loads(done.stdout)
    nodes = {node["_gvid"]: node for node in drawn.get("objects", [])[drawn["_subgraph_cnt"] :]}
    edges = set()
    for edge in drawn.get("edges", []):
        tail, head = nodes[edge["tail"]]["name"], nodes[edge["head"]]["name"]
        match "_draw_" in edge, "_tdraw_" in edge, "_hdraw_" in edge:
            case True, True, True:
                edges.add(frozenset((tail, head)))
            case True, False, False:
                edges.add("undirected")
            case True, _, forward:
                edges.add((tail, head) if forward else (head, tail))
    hidden = {node["name"] for node in nodes.values() if node.get("latent") == "true"}
    return {node["name"] for node in nodes.values()}, hidden, edges


def seen_by_us(diagram):
    edges = {*diagram.directed, *map(frozenset, diagram.bidirected)}
    return set(diagram.variables), set(diagram.marks["latent"]), edges


def random_dot(rng):
    names = ["a", '"a"', "<a>", "b", "ab", '"a" + "b"', '"a\\\nb"', "é", "-1.5", '"node"', '"x y"']
    names += [r'"q\"r"', '"// no"', "c", "d", "nodes", "subgraph1"]
    of_nodes = [
        "latent=true",
        'latent="tr" + "ue"',
        "latent=false",
        'latent=""',
        "label=<<b>x</b>>",
    ]
    of_edges = ["dir=both", '"dir"="back"', "dir=forward", 'dir=""', "style=invis", "style=bold"]
    of_edges += ["arrowtail=none", "dir=both arrowhead=none", 'label="a -> b]"']
    strict = rng.choice(["", "strict", "STRICT"])
    kind, arrow = rng.choice([("digraph", "->"), ("DiGraph", "->"), ("graph", "--")])
    of_edges += [] if strict else ["key=1", "key=1"]

    def some(make, least, most, between):
        return between.join(make() for _ in range(rng.randint(least, most)))

    def gap():
        return rng.choice([" ", " ", "\n", "/* a -> z */", "// {\n", "\n# z\n"])

    def attributes(choices, least):
        def listed():
            return f"[{some(lambda: rng.choice(choices), 0, 2, rng.choice(',; '))}{gap()}]"

        return some(listed, least, 2, "")

    def nodes():
        return some(lambda: rng.choice(names) + rng.choice(["", "", "", ":n"]), 1, 2, ",")

    def end(depth):
        if depth > 1 or rng.random() < 0.7:
            return nodes()
        return rng.choice(["", "subgraph", "subgraph s", 'SubGraph "s"']) + block(depth + 1)

    def statement(depth):
        return rng.choice(
            [
                lambda: rng.choice(["node", "NODE"]) + attributes(of_nodes, 1),
                lambda: rng.choice(["edge", "Edge"]) + attributes(of_edges, 1),
                lambda: rng.choice(["graph []", "fontsize=9"]),
                lambda: nodes() + attributes(of_nodes, 0),
                lambda: end(depth),
                *[lambda: some(lambda: end(depth), 2, 3, gap() + arrow) + attributes(of_edges, 0)]
                * 2,
            ]
        )()

    def block(depth):
        most = 3 if depth else 7
        return "{" + some(lambda: statement(depth) + rng.choice([";", gap()]), 0, most, " ") + "}"

    title = rng.choice(["", "G", '"a b"', "<t>"])
    return f"{gap()}{strict}{gap()}{kind}{gap()}{title}{gap()}{{edge [dir=forward] {block(0)[1:]}"


@needs_graphviz
@settings(max_examples=100)
@given(oracle.rngs())
def test_random_dot_has_the_nodes_marks_and_edges_that_graphviz_draws(rng):
    text = random_dot(rng)
    expected = seen_by_graphviz(text)
    if "undirected" in expected[2]:
        with pytest.raises(InputError, match="undirected"):
            read_source(text)
    else:
        assert seen_by_us(read_source(text)) == expected, text


@needs_graphviz
def test_graphviz_sees_the_diagram_that_we_write():
    names = ["Node", "2nd", "x.1", 'a"b', r"\nu", "c\\", "é", "a b", "-1", "<b>", "age", "Age"]
    graph = Graph.from_edges(pairwise(names), [names[:2]], latent=names[3:6])
    assert seen_by_graphviz(graph.to_dot()) == seen_by_us(graph.diagram)
