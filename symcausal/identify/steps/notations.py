"""The lines of a derivation in do-notation or with subscripts."""

from symcausal.graphs.admg import Admg
from symcausal.identify.engine.events import is_random, plain_event
from symcausal.terms.arithmetic import takes
from symcausal.terms.nodes import Average, Intervention, Probability, Term, Variable
from symcausal.terms.walks import map_children, rewrite, subterms
from symcausal.terms.worlds import counterfactual_form, factual, variables_in


def notation_of(*terms: Term) -> str:
    """The notation in which a query and its assumptions were written."""
    return "counterfactual" if any(each.do for each in variables_in(*terms)) else "do"


def with_subscripts(term: Term, graph: Admg) -> Term:
    """Each `do` as subscripts, on just the variables that descend from what is forced."""

    def trimmed(part: Term) -> Term:
        if not isinstance(part, Variable):
            return part
        return part.replace(do=_reaching(graph, part.name, part.do))

    return rewrite(counterfactual_form(term), trimmed)


def with_do(term: Term, graph: Admg) -> Term:
    """Each average whose variables lie in one world, with `do` in place of their subscripts."""
    if not isinstance(term, Average):
        return map_children(term, lambda child: with_do(child, graph))
    parts = list(subterms(term))[1:]
    variables = [part for part in parts if isinstance(part, Variable)]
    do = tuple(dict(pair for variable in variables for pair in variable.do).items())
    if term.do or not do or any(isinstance(part, Average) for part in parts):
        return term
    if any(is_random(value) for variable in variables for _, value in variable.do):
        return term
    for variable in variables:
        needed = {*_reaching(graph, variable.name, do)}
        if variable.name in dict(do) or not needed <= {*variable.do} <= {*do}:
            return term
    return map_children(term, factual).replace(do=do)


def _reaching(graph: Admg, name: str, do: Intervention) -> Intervention:
    ancestors = graph.ancestors(graph.mask([name])) if do else 0
    return tuple(pair for pair in do if graph.mask([pair[0]]) & ancestors)


def halfway(acted: Probability, seen: Probability, graph: Admg) -> Term | None:
    """The line within rule 2 at which the variables are both forced and observed, if it is rule 2.

    Independence leads to it from `acted`, and consistency from it to `seen`.
    """
    exchanged = [pair for pair in acted.do if takes(*pair) in seen.given]
    if not exchanged or not all(map(plain_event, acted.given)):
        return None
    both = with_subscripts(acted, graph)
    assert isinstance(both, Probability)
    observed = []
    for name, value in exchanged:
        others = tuple(pair for pair in acted.do if pair[0] != name)
        observed.append(takes(Variable(name, _reaching(graph, name, others)), value))
    return both.replace(given=(*observed, *both.given))
