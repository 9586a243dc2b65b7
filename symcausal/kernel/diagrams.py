"""A proof may be carried out on a simpler diagram, if it speaks of nothing that tells them apart.

Say that its statements mention only the `kept` variables, and force only the `forced` ones. Each
model of the diagram then has a twin, which makes the same statements true, on

- the latent projection on the kept variables (Verma and Pearl, 1990);
- that projection without the arrows that an assumption says have no effect;
- a coarser diagram, where a parent that is never forced is a part of its child's noise;
- the projection with every pair confounded; or with every arrow in causal order as well.
"""

from collections.abc import Sequence
from typing import Literal

from symcausal.graphs.admg import Admg, members
from symcausal.kernel.hypotheses import Rejected, require
from symcausal.kernel.proofs import ON_A_SIMPLER_DIAGRAM, Checker, Proof, Proved, rule
from symcausal.terms.nodes import Constant, Relation, Symbol, Term, Variable
from symcausal.terms.walks import definitions_in
from symcausal.terms.worlds import intervened, mentioned

Names = tuple[str, ...]
Shape = Literal["", "coarse", "confounded", "complete"]


def simpler(
    checker: Checker, kept: Names, forced: Names, exclusions: tuple[Term, ...], shape: Shape
) -> Checker:
    """The checker for the simpler diagram."""
    if (key := (kept, forced, exclusions, shape)) not in checker.simpler:
        if checker.graph is None:
            raise Rejected("this rule needs a diagram")
        checker.spend(len(checker.graph.bits) // 4 + (len(kept) ** 2 // 64 if shape else 0))
        graph = checker.graph.project(checker.graph.mask(kept))
        varying, parents = graph.descendants(graph.mask(forced)), graph.parents.copy()
        for statement in exclusions:
            child, idle = idle_parents(checker, graph, statement, varying)
            require(
                idle and len({each.fields()[0].name for each in exclusions}) == len(exclusions),
                "the assumption excludes no arrow",
            )
            parents[child] &= ~idle
        graph = graph.with_edges(graph.nodes, parents, graph.siblings) if exclusions else graph
        inner = checker.simpler[key] = Checker(
            checker.hypotheses, checker.statement, checker.budget
        )
        inner.graph = _shaped(graph, shape, graph.mask(forced))
        inner.whole, inner.ranges = checker.whole, checker.ranges
    return checker.simpler[key]


@rule(ON_A_SIMPLER_DIAGRAM)
def on_a_simpler_diagram(
    checker: Checker,
    premises: Sequence[Proof],
    kept: Names,
    forced: Names = (),
    exclusions: tuple[Term, ...] = (),
    shape: Shape = "",
) -> Proved:
    proved = simpler(checker, kept, forced, exclusions, shape).proved(premises[0])
    cited = [checker.proved(Proof("assumption", each)).grounds for each in exclusions]
    statements = [proved.statement, *exclusions, *(ground.statement for ground in proved.grounds)]
    require({*mentioned(statements)} <= {*kept}, "the proof speaks of a variable that was left out")
    if exclusions or shape:
        require({*forced_in(statements)} <= {*forced}, "the proof forces another variable")
    return Proved(proved.statement, proved.grounds.union(*cited))


def forced_in(statements: Sequence[Term]) -> Names:
    terms = (*statements, *(definition.body for definition in definitions_in(*statements)))
    return tuple(dict.fromkeys(name for term in terms for name in intervened(term)))


def idle_parents(checker: Checker, graph: Admg, statement: Term, varying: int) -> tuple[int, int]:
    """A node, and the parents that have no effect on it if it is the same in the two worlds.

    A parent that is the same in every world needs no subscript: no other value of it matters.
    """
    match statement:
        case Relation(Variable(name, do), "=", Variable(other, redo)) if name == other:
            node = graph.index[name]
            for one, two in (dict(do), dict(redo)), (dict(redo), dict(do)):
                values = (*one.values(), *two.values())
                is_plain = all(isinstance(v, Symbol | Constant) for v in values)
                unnamed = graph.parents[node] & varying & ~graph.mask(one)
                idle = graph.mask(_idle(one, two, checker)) & graph.parents[node]
                if idle and is_plain and not unnamed and name not in one | two:
                    return node, idle
    return 0, 0


def _idle(one: dict[str, Term], other: dict[str, Term], checker: Checker) -> list[str]:
    fixed = [name for name, v in one.items() if not (isinstance(v, Symbol) and v.of == name)]
    if not fixed:
        return [name for name, value in one.items() if value not in other.values()]
    name = fixed[0]
    covers = {one[name], other.get(name)} == {
        *map(Constant, checker.hypotheses.domains.get(name, ()))
    }
    return fixed if len(fixed) == 1 and covers and other == one | {name: other[name]} else []


def _shaped(graph: Admg, shape: Shape, forced: int) -> Admg:
    if not shape:
        return graph
    if shape != "coarse":
        others = [graph.nodes & ~bit if bit & graph.nodes else 0 for bit in graph.bits]
        earlier = [each & (bit - 1) for each, bit in zip(others, graph.bits, strict=True)]
        parents = earlier if shape == "complete" else graph.parents
        return graph.with_edges(graph.nodes, parents, others)
    sources = {node: graph.ancestors(graph.bits[node], ~forced) for node in members(graph.nodes)}
    parents, siblings = [0] * len(graph.bits), [0] * len(graph.bits)
    for node, own in sources.items():
        parents[node], near = graph.parents_of(own) & forced, own | graph.siblings_of(own)
        siblings[node] = sum(graph.bits[i] for i in sources if i != node and sources[i] & near)
    return graph.with_edges(graph.nodes, parents, siblings)
