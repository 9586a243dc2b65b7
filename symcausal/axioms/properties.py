"""The axioms of Galles and Pearl (1998) at one unit, asked of anything that can be run.

Each function gives a counterexample, or says whether the case met the axiom's premises.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from symcausal.results.axioms import AxiomViolation
from symcausal.terms.binding import fresh
from symcausal.terms.nodes import Constant, Phrase, Symbol, Term, Value, Variable

Do = Mapping[str, Any]
Run = Callable[[Do], Mapping[str, Any]]
"""The value of each variable in one unit, under an intervention."""
Same = Callable[[Any, Any], bool]
Outcome = AxiomViolation | bool
Response = tuple[str, Do, Any]
"""A variable, an intervention, and the variable's value under it."""

ROUNDS = 4
"""Attempts to meet the premises of reversibility, each starting where the last one ended."""


def effectiveness(run: Run, same: Same, do: Do) -> Outcome:
    """`X_{x,w} = x`."""
    found = run(do)
    for name, value in do.items():
        if not same(found[name], value):
            return failure([(name, do, found[name])], remark=("not the value that was forced",))
    return bool(do)


def composition(run: Run, same: Same, do: Do, held: Iterable[Sequence[str]]) -> Outcome:
    """`W_x = w` implies `Y_{x,w} = Y_x`, for each of the sets `W` that are `held`."""
    before = run(do)
    for names in held:
        added = {name: before[name] for name in names if name not in do}
        both = {**do, **added}
        after = run(both)
        for name, value in before.items():
            if name not in both and not same(after[name], value):
                sides = (name, both, after[name]), (name, do, value)
                return failure(sides, [(each, do, before[each]) for each in added])
    return True


def reversibility(run: Run, same: Same, met: Same, do: Do, w: Do, names: Sequence[str]) -> Outcome:
    """`Y_{x,w} = y` and `W_{x,y} = w` imply `Y_x = y`. The premises hold where they are `met`."""
    for attempt in range(ROUNDS):
        under_w = run({**do, **w})
        y = {name: under_w[name] for name in names}
        under_y = run({**do, **y})
        if attempt and all(met(under_y[name], value) for name, value in w.items()):
            break
        last, w = w, {name: under_y[name] for name in w}
    else:
        # Premises that are only nearly met can support the axiom, but cannot refute it.
        free = run(do)
        return all(same(w[n], last[n]) for n in w) and all(same(free[n], y[n]) for n in y)
    free = run(do)
    for name in names:
        if not same(free[name], y[name]):
            premises = [(each, {**do, **w}, y[each]) for each in y]
            premises += [(each, {**do, **y}, under_y[each]) for each in w]
            return failure([(name, {**do, **w}, y[name]), (name, do, free[name])], premises)
    return True


def exclusion(run: Run, same: Same, name: str, parents: Do, others: Do) -> Outcome:
    """`Y_{pa} = Y_{pa,z}`."""
    alone, both = run(parents), run({**parents, **others})
    if same(alone[name], both[name]):
        return True
    return failure([(name, {**parents, **others}, both[name]), (name, parents, alone[name])])


def failure(
    sides: Sequence[Response], premises: Sequence[Response] = (), remark: Phrase = ()
) -> AxiomViolation:
    """The counterexample for some responses. A value too long for a subscript gets a symbol."""
    values: dict[Symbol, Any] = {}

    def slot(name: str, value: Any) -> Term:
        if isinstance(value, Value):
            return Constant(int(value) if isinstance(value, bool) else value)
        if isinstance(value, float) and abs(value) < 1e9 and value == int(value):
            return Constant(int(value))
        for symbol, known in values.items():
            if symbol.of == name and known is value:
                return symbol
        symbol = fresh(Symbol(name.lower(), name), values)
        values[symbol] = value
        return symbol

    def written(responses: Sequence[Response]) -> tuple[tuple[Term, Any], ...]:
        return tuple(
            (Variable(name, tuple((n, slot(n, v)) for n, v in do.items())), value)
            for name, do, value in responses
        )

    worlds = {repr(do): dict(do) for _, do, _ in (*sides, *premises)}
    return AxiomViolation(
        interventions=tuple(worlds.values()),
        sides=written(sides),
        premises=written(premises),
        values=values,
        remarks=(remark,) if remark else (),
    )
