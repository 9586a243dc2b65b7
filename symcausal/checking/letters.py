"""The verdict on a step as it was typed, which may say less than the term that it was read as.

A letter may have been defined in prose, a condition may stand in words beside the step, and `f(y)`
may be a density, which the prover and the search for counterexamples both take for a mass. A
verdict that rests on any of these is withdrawn.

>>> import symcausal as sc
>>> [sc.check(step, "X -> Y").steps[0].verdict for step in ("P(y) <= 1", "f_Y(y) <= 1")]
['proved', 'unproved']
"""

from collections.abc import Callable
from fractions import Fraction

from symcausal.elaborate.steps import Alternative, Claim
from symcausal.errors import InputError
from symcausal.results.verdicts import Verdict
from symcausal.terms.binding import free_symbols, unfold
from symcausal.terms.nodes import (
    Add,
    Call,
    Cases,
    Constant,
    Covariance,
    Expectation,
    Indicator,
    Logic,
    Mul,
    Power,
    Probability,
    Ratio,
    Relation,
    Sum,
    Term,
    Variable,
)
from symcausal.terms.walks import children, subterms

_ORDERS = ("<", "<=", ">", ">=")
_PIECEWISE = ("max", "min", "abs", "sign", "floor", "ceil")


def judge(claim: Claim, decide: Callable[[Term], Verdict]) -> Verdict:
    """What `decide` finds, unless that may not carry over to what the author meant."""
    verdict = decide(claim.statement)
    why = _only_for_masses(verdict, claim)
    if verdict.verdict == "refuted" and claim.condition:
        why = (
            f"it fails without its condition `{claim.condition}`, which is not assumed; write "
            "the step as `condition => step`, or state the condition with `assume`"
        )
    verdict = _withdrawn(verdict, why) if why else doubted(verdict)
    for other in claim.alternatives:
        if verdict.verdict != "unproved" and _disagrees(other, verdict, decide):
            return _withdrawn(verdict, f"its verdict depends on a reading: {other.advice}")
    return verdict


def _disagrees(other: Alternative, verdict: Verdict, decide: Callable[[Term], Verdict]) -> bool:
    """A reading that the manual lists gives way only if it is refuted, and the other proved."""
    if other.is_listed and verdict.verdict != "refuted":
        return False
    try:
        found = decide(other.statement).verdict
    except InputError:
        found = "unproved"
    return found == "proved" if other.is_listed else found != verdict.verdict


def doubted(verdict: Verdict) -> Verdict:
    """Withdraw a refutation that rests on reading an undefined letter as any number."""
    why = _undefined_letter(verdict) if verdict.verdict == "refuted" else ""
    return _withdrawn(verdict, why) if why else verdict


def _withdrawn(verdict: Verdict, why: str) -> Verdict:
    return verdict._replace(
        verdict="unproved", grounds=(), why=(why,), counterexample=None, repairs=()
    )


def _undefined_letter(verdict: Verdict) -> str:
    """A letter does mean any number where it stands on both sides, in an event or a subscript."""
    step = verdict.statement
    if not isinstance(step, Relation):
        return ""
    sides = step.left, step.right
    events = [
        part
        for side in sides
        for part in subterms(side)
        if isinstance(part, Probability | Relation | Variable)
    ]
    meant = {s.name for term in (*events, *verdict.assumptions) for s in free_symbols(term)}
    meant.update(verdict.model.vocabulary.parameters)
    left, right = ({s.name for s in free_symbols(side) if s.of is None} for side in sides)
    if not (undefined := sorted((left ^ right) - meant)):
        return ""
    return (
        f"`{undefined[0]}` is not defined, and the step does not hold for every number; "
        "define it with `let` or `where`"
    )


def _only_for_masses(verdict: Verdict, claim: Claim) -> str:
    """Why a verdict that was reached for masses may fail for densities; empty if it holds.

    On a grid of width h, a mass is h times the density and a sum is the integral over h. So a
    proof carries over to the limit if h cancels, or if it compares no sizes. A counterexample
    carries over, with each mass spread over a cell, unless it may rest on ties.
    """
    if not claim.densities or verdict.verdict == "unproved":
        return ""
    statement = unfold(claim.statement)
    for name in claim.densities:
        if verdict.verdict == "proved":
            is_algebra = not any(map(_compares_sizes, subterms(statement)))
            fails = not (is_algebra or verdict.rule == "equations" or _is_scaled(statement, name))
        else:
            fails = not verdict.model.vocabulary.noise and _may_tie(statement, name)
        if fails:
            found = "holds" if verdict.verdict == "proved" else "fails"
            return (
                f"it {found} if `{name}` is discrete, but is written with a density or an "
                f"integral; if `{name}` is discrete, declare its values or write `P` and a sum"
            )
    return ""


def _compares_sizes(part: Term) -> bool:
    if isinstance(part, Call):
        return part.function in _PIECEWISE
    is_order = isinstance(part, Relation) and part.comparison != "="
    return is_order and any(isinstance(each, Probability | Sum) for each in subterms(part))


def _may_tie(statement: Term, name: str) -> bool:
    """Whether an event puts a variable, or a value of it, in order with something."""
    events = [
        event
        for part in subterms(statement)
        if isinstance(part, Probability | Expectation | Covariance | Indicator | Cases)
        for event in subterms(part)
        if isinstance(event, Relation) and event.comparison in _ORDERS
    ]
    sides = [side for event in events for side in (event.left, event.right)]
    return any(name in (getattr(side, "name", ""), getattr(side, "of", "")) for side in sides)


class _Unscaled(Exception):
    """Terms of different degrees are added or compared."""


def _is_scaled(statement: Term, name: str) -> bool:
    try:
        _degree(statement, name)
    except _Unscaled:
        return False
    return True


def _degree(term: Term, name: str) -> Fraction:
    """The power of the grid's width by which a term in masses differs from that in densities."""
    degrees = [_degree(child, name) for child in children(term)]
    match term:
        case Probability(events):
            points = (e.left if _is_equation(e) else e for e in events)  # type: ignore[attr-defined]
            return Fraction(sum(isinstance(v, Variable) and v.name == name for v in points))
        case Sum(indices):
            return degrees[-1] - sum(index.of == name for index in indices)
        case Mul() | Expectation() | Covariance():
            return Fraction(sum(degrees))
        case Ratio():
            return degrees[0] - degrees[1]
        case Power(_, Constant(int() | Fraction() as exponent)):
            return degrees[0] * exponent
        case Add() | Relation() | Call("max" | "min" | "abs"):
            pairs = zip(children(term), degrees, strict=True)
            found = {degree for child, degree in pairs if child != Constant(0)}
            if len(found) > 1:
                raise _Unscaled
            return Fraction(sum(found) if not isinstance(term, Relation) else 0)
    if any(degrees) and not isinstance(term, Logic):
        raise _Unscaled
    return Fraction(0)


def _is_equation(event: Term) -> bool:
    return isinstance(event, Relation) and event.comparison == "="
