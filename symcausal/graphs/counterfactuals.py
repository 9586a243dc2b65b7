"""Counterfactual variables and the ancestral multi-world network (Correa and Bareinboim, 2025).

The network has a node for each counterfactual ancestor of the variables asked about. Two nodes are
one only if their subscripts are the same once `minimise` has dropped the irrelevant ones. Any other
copies of a variable stay apart and share its noise, so each node is a function of its parents and
of noise whatever values the symbols take, equal ones too. Hence separation implies independence.

>>> from symcausal.terms.nodes import Constant
>>> graph = Admg.build("ZXY", [("Z", "X"), ("Z", "Y"), ("X", "Y")], [])
>>> potential, x, z = Variable("Y", (("X", Constant(1)),)), Variable("X"), Variable("Z")
>>> are_separated(graph, [potential], [x]), are_separated(graph, [potential], [x], [z])
(False, True)
"""

from collections.abc import Sequence

from symcausal.graphs.admg import Admg, members, union
from symcausal.graphs.separation import separated
from symcausal.terms.nodes import Average, Intervention, Term, Variable
from symcausal.terms.walks import map_children
from symcausal.terms.worlds import random_variables


def minimise(graph: Admg, term: Term) -> Term:
    """The term with only those subscripts that can affect their variable, in causal order.

    A subscript can if a directed path leads from it to the variable and meets no other subscript.
    A variable that is itself forced becomes its forced value.
    """
    if isinstance(term, Average):
        return term
    if not isinstance(term, Variable):
        return map_children(term, lambda child: minimise(graph, child))
    values = dict(term.do)
    own, forced = graph.mask([term.name]), graph.mask(values)
    if own & forced:
        return minimise(graph, values[term.name])
    if not forced:
        return term
    felt = graph.reach(graph.parents, own, -(forced & -forced), stop=forced) & forced
    return term.replace(do=tuple((v, minimise(graph, values[v])) for v in graph.named(felt)))


def common_world(graph: Admg | None, variables: Sequence[Variable]) -> Intervention | None:
    """The one intervention under which all the variables can be read, or None if there is none.

    A variable may lack subscripts that cannot affect it. With no diagram, it may lack none.
    """
    do = tuple(dict(pair for variable in variables for pair in variable.do).items())
    for variable in variables:
        if {*variable.do} != {*do} and (
            graph is None or minimise(graph, variable) != minimise(graph, variable.replace(do=do))
        ):
            return None
    return None if random_variables(*dict(do).values()) else do


class MultiWorldNetwork:
    """The ancestral multi-world network of the variables that have been added."""

    def __init__(self, graph: Admg) -> None:
        self.graph = graph
        self.nodes: dict[Variable, int] = {}
        self.parents: list[int] = []
        self.copies = [0] * len(graph.bits)

    def add(self, variable: Variable) -> int:
        """Add a variable with its ancestors, and give it as a set of the network's nodes."""
        least = minimise(self.graph, variable)
        if not isinstance(least, Variable):
            # A forced value has no noise of its own, and a constant one is joined to nothing.
            forced = variable.replace(do=((variable.name, least),))
            return self._node(forced, self._add_sources(least))
        if least not in self.nodes:
            self._add_world(least)
        return 1 << self.nodes[least]

    def _add_sources(self, value: Term) -> int:
        sources = 0
        for variable in random_variables(value):
            sources |= self.add(variable)
        return sources

    def _add_world(self, variable: Variable) -> None:
        graph = self.graph
        subscripts = {graph.index[pair[0]]: pair for pair in variable.do}
        forced = graph.mask(name for name, _ in variable.do)
        felt, stands_for = [0] * len(graph.bits), [0] * len(graph.bits)
        for node, (_, value) in subscripts.items():
            felt[node], stands_for[node] = graph.bits[node], self._add_sources(value)
        for node in members(graph.ancestors(graph.mask([variable.name]), ~forced)):
            felt[node] = union(felt, graph.parents[node])
            copy = Variable(graph.names[node], tuple(subscripts[i] for i in members(felt[node])))
            stands_for[node] = self._node(copy, union(stands_for, graph.parents[node]))
            self.copies[node] |= stands_for[node]

    def _node(self, variable: Variable, parents: int) -> int:
        if variable not in self.nodes:
            self.nodes[variable] = len(self.nodes)
            self.parents.append(parents)
        return 1 << self.nodes[variable]

    def structure(self) -> Admg:
        """The network as a graph. Each node is named by its number."""
        size = len(self.nodes)
        bits, siblings = [1 << node for node in range(size)], [0] * size
        for original, copies in enumerate(self.copies):
            for node in members(copies):
                siblings[node] = copies ^ bits[node] | union(
                    self.copies, self.graph.siblings[original]
                )
        index = {str(node): node for node in range(size)}
        return Admg(index, bits, (1 << size) - 1, self.parents, siblings)

    def sets(self, *groups: Sequence[Variable]) -> list[int]:
        """Add the three groups of an independence. Constants join the last, which is given."""
        sets = [sum({self.add(variable) for variable in group}) for group in groups]
        sets[-1] |= sum(
            1 << i for v, i in self.nodes.items() if v.name in dict(v.do) and not self.parents[i]
        )
        return sets


def are_separated(
    graph: Admg, left: Sequence[Variable], right: Sequence[Variable], given: Sequence[Variable] = ()
) -> bool:
    """Whether no path is open in the multi-world network, so that they are independent."""
    network = MultiWorldNetwork(graph)
    sets = network.sets(left, right, given)
    return separated(network.structure(), *sets)
