"""An undefined letter is one number only where nothing says that it varies."""

import pytest

import symcausal as sc

GRAPH = "Z -> X -> Y; Z -> Y; X <-> Y; X in {0, 1}"


@pytest.mark.parametrize(
    "step",
    [
        r"Cov(X, \varepsilon) = 0",
        r"E[X u] = E[X] E[u]",
        r"E[\tau_i \mid X_i = 1] = E[\tau_i]",
        r"E[w_i Y_i] = w_i E[Y_i]",
        r"Var(\Delta Y) = \Delta^2 Var(Y)",
        r"\sum_z w_z P(z) = w_z",
    ],
)
def test_a_step_with_a_letter_that_varies_is_refused(step):
    with pytest.raises(sc.InputError, match="is not defined, and"):
        sc.check(step, GRAPH)


@pytest.mark.parametrize(
    "assumption",
    [
        r"Y = \alpha + \beta X + \varepsilon",
        r"Y_i = \alpha + \rho X_i + \eta_{it}",
        r"Y_i(1) - Y_i(0) = \tau_i",
        r"E[Y(x)] = \mu_x",
        r"E[Y | z] - E[Y | z'] = \delta",
        r"Y_z = Y_{z^*} + \tau",
        r"Y_{Z=z} \ge Y_{Z=w}",
    ],
)
def test_an_assumption_that_would_say_too_much_is_refused(assumption):
    with pytest.raises(sc.InputError, match=r"is not defined, and|swapped"):
        sc.check("E[Y] = E[Y]", GRAPH, assume=assumption)


@pytest.mark.parametrize(
    "assumption",
    [
        r"Y_i(1) - Y_i(0) = \tau",
        r"Y_z - Y_{z'} = \beta z - \beta z'",
        r"E[Y | x, z] = \alpha + \beta_x x + \beta_z z",
        r"Y = \alpha + \eta X",
        r"P(X = 1 | Z) \ge \epsilon",
        r"Y(1) - Y(0) \le \epsilon",
    ],
)
def test_ordinary_constants_are_read(assumption):
    assert sc.check("E[Y] = E[Y]", GRAPH, assume=assumption).steps[0].verdict == "proved"


def test_a_constant_leaves_a_mean_and_a_dose_may_be_any_letter():
    assert sc.check("E[a + b Y] = a + b E[Y]", GRAPH).ok
    assert sc.check(r"E[Y_{Z=Z+\epsilon}] = E[Y_{Z=Z+\epsilon}]", GRAPH).ok
