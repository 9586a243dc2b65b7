"""`linear` is an assumption like any other: a report names it if no step needs it."""

import symcausal as sc


def test_linearity_that_no_step_needs_is_named():
    report = sc.check("P(z | do(x)) = P(z)", "Z -> X -> Y; Z -> Y", assume="linear")
    assert report.as_dict()["unused"] == ["linear"]
    assert "no step used the assumption linear" in report.text(proved=False)


def test_linearity_that_a_step_needs_is_not():
    step = "TE(X, Y) = Cov(Z, Y) / Cov(Z, X)"
    assert sc.check(step, "Z -> X -> Y; X <-> Y", assume="linear").as_dict()["unused"] == []
