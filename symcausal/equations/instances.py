"""Distributions for the unspecified noise of a linear model, in which to seek a counterexample."""

from collections.abc import Iterator
from fractions import Fraction

from symcausal.equations.running.loops import degree
from symcausal.equations.scm import SCM
from symcausal.equations.structure.distributions import Distribution
from symcausal.terms.arithmetic import ONE
from symcausal.terms.nodes import Constant, Variable


def linear_instances(model: SCM) -> Iterator[SCM]:
    """Models that the equations allow: with normal noise, then with skewed noise where it may be.

    No mean is 0. There are none where a variable with declared values is more than its own noise.
    """
    names = {*model.variables, *model.noise}
    unspecified = [name for name, law in model.noise.items() if law is None]
    if not unspecified or any(degree(term, names) > 1 for term in model.equations.values()):
        return
    tied = {name for pair in model.covariances for name in pair}
    finite: dict[str, Distribution] = {}
    for variable, values in model.values.items():
        source = model.equations[variable]
        if not isinstance(source, Variable) or source.name not in {*unspecified} - tied:
            return
        masses = (Constant(Fraction(1, len(values))),) * len(values)
        finite[source.name] = Distribution("Categorical", masses, values)
    normal = {
        name: Distribution("Normal", (Constant(1 + place % 3), Constant(1 + place % 2)))
        for place, name in enumerate(unspecified)
    }
    skewed = {name: Distribution("Exponential", (ONE,)) for name in unspecified if name not in tied}
    for laws in normal, normal | skewed:
        yield SCM.from_parts(model.parts._replace(noise=model.noise | laws | finite))
