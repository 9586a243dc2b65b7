"""No result is given about models that do not exist."""

import pytest

import symcausal as sc

BOW = "X -> Y; X <-> Y; X, Y in {0, 1}"
CONFLICT = ["Y_{X=1} >= Y_{X=0}", "E[Y_{X=1}] < E[Y_{X=0}]"]


@pytest.mark.parametrize("verb", [sc.derive, sc.bound])
def test_a_strict_assumption_that_the_others_rule_out_is_refused(verb):
    with pytest.raises(sc.InputError, match=r"rule out E\[Y_\{X=1\}\] < "):
        verb("TE(X, Y)", BOW, assume=CONFLICT)


def test_a_step_is_not_proved_from_such_a_conflict():
    assert sc.check("E[Y_{X=1}] = E[Y_{X=0}]", BOW, assume=CONFLICT).steps[0].verdict == "unproved"


@pytest.mark.parametrize("verb", [sc.derive, sc.bound])
def test_there_is_no_effect_on_compliers_if_the_instrument_is_assumed_irrelevant(verb):
    edges, assume = (
        "Z -> D -> Y; D <-> Y; Z, D, Y in {0, 1}",
        ["D_{Z=1} >= D_{Z=0}", "E[D | Z=1] = E[D | Z=0]"],
    )
    with pytest.raises(sc.InputError, match="has no value"):
        verb("LATE(D, Y, Z)", edges, assume=assume)
