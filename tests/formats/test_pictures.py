from itertools import combinations, pairwise
from random import Random
from xml.etree import ElementTree

import pytest

from symcausal.errors import InputError, TooLarge
from symcausal.formats.diagram import Diagram
from symcausal.formats.pictures.picture import picture_of
from symcausal.formats.pictures.svg import to_svg
from symcausal.formats.pictures.tikz import to_tikz
from symcausal.graphs.graph import Graph
from symcausal.printing import display
from symcausal.printing.style import Style
from tests.printing.formulas import ODD_NAMES
from tests.tex import compile_latex

FRONT_DOOR = Graph("X -> M -> Y; X <-> Y")
SVG = "{http://www.w3.org/2000/svg}"


def random_diagram(seed, size, arrows, placed=False):
    rng = Random(seed)
    names = [rng.choice(["V", "name", "a longer name "]) + str(i) for i in range(size)]
    pairs = list(combinations(names, 2))
    directed, bidirected = rng.sample(pairs, arrows), rng.sample(pairs, size // 3)
    cells = rng.sample([(i, j) for i in range(7) for j in range(7)], size) if placed else []
    return Diagram(names, directed, bidirected, positions=dict(zip(names, cells, strict=False)))


def is_inside(point, outline):
    offset = point - outline.centre
    if outline.is_round:
        return abs(offset) < outline.half.real
    return abs(offset.real) < outline.half.real and abs(offset.imag) < outline.half.imag


DIAGRAMS = [
    *(random_diagram(seed, 6, 8) for seed in range(2)),
    *(random_diagram(seed, 25, 40, placed=True) for seed in range(6)),
    random_diagram(0, 14, 60),
    random_diagram(0, 60, 90),
    Graph.from_edges(*random_diagram(1, 45, 70)[1:3])
    .swig(random_diagram(1, 45, 70)[0][::4])
    .diagram,
    FRONT_DOOR.twin_network("X").diagram,
    Diagram(ODD_NAMES, [(ODD_NAMES[0], ODD_NAMES[1])]),
    Diagram(["X"]),
    Diagram([]),
    Diagram(["X", "Y"], [("X", "Y")], positions={"X": (1, 1), "Y": (1, 1)}),
]


@pytest.mark.parametrize("diagram", DIAGRAMS)
def test_no_node_overlaps_another_and_no_edge_passes_through_one(diagram):
    nodes, arrows, frame = picture_of(diagram, Style(), None, ())
    assert len(arrows) == len(diagram.directed) + len(diagram.bidirected)
    assert not any(a.outline.overlaps(b.outline) for a, b in combinations(nodes, 2))
    for arrow in arrows:
        others = [node.outline for i, node in enumerate(nodes) if i not in arrow[:2]]
        for start, end in pairwise(arrow.route.line()):
            steps = 1 + int(abs(end - start) / 6)
            for point in (start + (end - start) * i / steps for i in range(steps)):
                assert is_inside(point, frame)
                assert not any(is_inside(point, outline) for outline in others)


def test_a_chain_is_drawn_on_a_line_with_its_arc_above():
    nodes, arrows, _ = picture_of(FRONT_DOOR.diagram, Style(), None, ())
    centres = [node.outline.centre for node in nodes]
    assert len({centre.imag for centre in centres}) == 1
    assert centres[0].real < centres[1].real < centres[2].real
    assert arrows[-1].is_bidirected
    assert arrows[-1].route.bend > 0


def test_kept_positions_keep_their_order():
    positions = {"X": (0, 0), "M": (-1, 2), "Y": (5, 1)}
    nodes = picture_of(FRONT_DOOR.diagram._replace(positions=positions), Style(), None, ()).nodes
    assert [n.name for n in sorted(nodes, key=lambda n: n.outline.centre.real)] == ["M", "X", "Y"]
    assert [n.name for n in sorted(nodes, key=lambda n: n.outline.centre.imag)] == ["X", "Y", "M"]


def test_a_diagram_always_gets_the_same_picture():
    assert to_svg(DIAGRAMS[0]) == to_svg(DIAGRAMS[0])


def test_a_path_and_a_set_are_marked_and_nothing_else():
    graph = Graph("Z -> X -> Y; Z -> Y; X <-> Y")
    lines = to_tikz(graph.diagram, path=(["Y", "X"], ["<->"]), adjusted="Z").splitlines()
    (edge,) = (line for line in lines if r"\draw" in line and "marked" in line)
    (node,) = (line for line in lines if r"\node" in line and "adjusted" in line)
    assert "arc" in edge
    assert "(Z)" in node


@pytest.mark.parametrize("marks", [{"adjusted": "Mm"}, {"path": (["X", "Y"], ["->"])}])
def test_a_mark_that_the_diagram_lacks_is_refused(marks):
    with pytest.raises(InputError, match="the diagram"):
        to_svg(FRONT_DOOR.diagram, **marks)


def test_too_large_a_diagram_is_refused():
    with pytest.raises(TooLarge):
        to_svg(Diagram([f"V{i}" for i in range(1001)]))


def test_names_stay_text_in_svg():
    names = [*ODD_NAMES, "<script>", "&amp;"]
    root = ElementTree.fromstring(to_svg(Diagram(names, positions={})))
    assert ["".join(text.itertext()) for text in root.iter(f"{SVG}text")] == names


def test_every_picture_compiles_within_the_page(tmp_path):
    pictures = [to_tikz(diagram) for diagram in DIAGRAMS[1:2] + DIAGRAMS[7:]]
    hidden = Graph("X -> Y; X <- U -> Y; Z -> X", latent="U").diagram
    pictures.append(to_tikz(hidden, path=(["X", "U", "Y"], ["<-", "->"]), adjusted="Z"))
    parts = [f"\\noindent\n{picture}" for picture in pictures]
    compile_latex(display.document(parts).replace("amssymb", "amssymb, tikz"), tmp_path)


def test_a_standalone_picture_compiles(tmp_path):
    compile_latex(to_tikz(FRONT_DOOR.swig("X").diagram, standalone=True), tmp_path)


def test_only_a_crowded_picture_has_grey_arrows():
    crowded = Graph.from_edges(combinations("ABCDEFGHI", 2))
    assert "faint" in crowded.to_tikz()
    assert "faint" not in Graph("X -> Y").to_tikz()
    assert "#737373" in crowded.to_svg()
