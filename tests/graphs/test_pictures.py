import pytest

from symcausal.errors import InputError
from symcausal.graphs.graph import Graph

GRAPH = Graph("Z -> X -> Y; Z -> Y")


@pytest.mark.parametrize("draw", [GRAPH.to_tikz, GRAPH.to_svg])
def test_a_path_and_a_set_are_marked_on_request(draw):
    answer = GRAPH.is_adjustment_set("X", "Y", [])
    assert len({draw(), draw(path=answer), draw(adjusted="Z")}) == 3
    assert draw(path=answer) == draw(path=answer.path)


def test_multi_world_graphs_show_in_jupyter():
    assert "<svg" in GRAPH.swig("X")._repr_svg_()
    assert "<svg" in GRAPH.twin_network({"X": 1})._repr_svg_()


def test_a_path_of_another_graph_is_refused():
    with pytest.raises(InputError, match="not in this diagram"):
        GRAPH.to_svg(path=GRAPH.d_separated("Y_x", "X"))


def test_a_small_twin_network_has_a_row_for_each_world():
    positions = Graph("Z -> X -> Y; Z -> Y").twin_network("X").positions
    rows = [["Z", "X", "Y"], ["U_Z", "U_Y"], ["Z_x", "x", "Y_x"]]
    assert [len({positions[name][1] for name in row}) for row in rows] == [1, 1, 1]
    assert positions["Y"][0] == positions["U_Y"][0] == positions["Y_x"][0]


def test_a_graph_of_several_worlds_takes_no_further_intervention():
    with pytest.raises(InputError, match="already holds an intervention"):
        Graph("X -> M -> Y").swig("X").swig("M_x")
