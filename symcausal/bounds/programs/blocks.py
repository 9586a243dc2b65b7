"""The distributions that are known or identified within a frame: the rows of its program."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

from symcausal.bounds.problem.knowledge import Knowledge
from symcausal.bounds.problem.linear import named_in
from symcausal.bounds.problem.response import ResponseTypes, Unsupported, assignments, declared
from symcausal.bounds.programs.frames import Frame, is_exogenous
from symcausal.bounds.programs.writing import Cube
from symcausal.bounds.solving.polyhedra import Vector
from symcausal.terms.arithmetic import ONE, takes
from symcausal.terms.binding import free_symbols, fresh, substitute
from symcausal.terms.nodes import (
    Constant,
    Independent,
    Probability,
    Relation,
    Symbol,
    Term,
    Terms,
    Value,
    Variable,
)
from symcausal.terms.worlds import under

Setting = tuple[tuple[str, Value], ...]


class Block(NamedTuple):
    """The joint distribution of `variables`, with the inputs and the `forced` variables set."""

    variables: tuple[str, ...]
    inputs: Setting
    forced: Setting
    cells: dict[Vector, int]
    """The types in each cell. A cell lists the position of each value in its domain."""


class Stratum:
    """One generic stratum of a frame: its response types, and what is known of them."""

    def __init__(
        self, frame: Frame, pins: dict[str, Term], knowledge: Knowledge, taken: Sequence[Symbol]
    ) -> None:
        self.frame, self.knowledge = frame, knowledge
        g, graph = knowledge.structure, knowledge.graph
        self.domains = graph.values
        self.typed, self.inputs = g.named(frame.typed), g.named(frame.inputs)
        self.indices = tuple(
            fresh(graph.vocabulary.value_of(name), taken) for name in g.named(frame.strata)
        )
        self.pinned = tuple(pins[name] for name in g.named(frame.pinned))
        self.covariates = tuple(takes(index.of or "", index) for index in self.indices)
        self.events = (*self.pinned, *self.covariates)
        # A path through a covariate is closed in a stratum, but not one through other evidence.
        kept = frame.typed | frame.inputs
        projected = g.project(kept | (frame.strata | frame.pinned) & ~g.descendants(kept))
        parents = {name: g.named(projected.parents[g.index[name]] & kept) for name in self.typed}
        self.types = ResponseTypes(parents, self.domains, knowledge.most_types)
        self.settings = self._settings(self.inputs)
        self.exogenous = is_exogenous(g, frame.inputs, frame.typed, frame.strata | frame.pinned)

    def _settings(self, names: Sequence[str]) -> list[Setting]:
        pairs = ([(name, value) for value in declared(name, self.domains)] for name in names)
        return list(product(*pairs))

    def blocks(self, treatments: set[str]) -> list[Block]:
        """The largest known margins, in each world that forces some of the treatments."""
        found = [Block((), (), (), {(): self.types.everything})]
        tried = treatments.union(*(regime.forced for regime in self.knowledge.regimes))
        for names in subsets([name for name in self.typed if name in tried])[::-1]:
            for inputs, forced in product(self.settings, self._settings(names)):
                margins: list[tuple[str, ...]] = []
                for variables in subsets([name for name in self.typed if name not in names])[:-1]:
                    if any(set(variables) <= set(margin) for margin in margins):
                        continue
                    block = Block(variables, inputs, forced, {})
                    if self._formula(block, self._generic(variables)) is not None:
                        block = block._replace(cells=dict(self._cells(block)))
                        if self.exogenous or all(map(self._assumed_free, block.cells.values())):
                            margins.append(variables)
                            found.append(block)
        return found

    def pooled(self, block: Block) -> Block:
        """The block without the inputs that cannot affect it, if it is known so too."""
        causes, forced = set(block.variables), dict(block.forced)
        for name in reversed(self.typed):
            if name in causes and name not in forced:
                causes.update(self.types.parents[name])
        wider = block._replace(inputs=tuple(pair for pair in block.inputs if pair[0] in causes))
        known = wider == block or self._formula(wider, self._generic(block.variables))
        return wider if known else block

    def _generic(self, variables: Sequence[str]) -> Terms:
        taken = [symbol for event in self.events for symbol in free_symbols(event)]
        vocabulary = self.knowledge.graph.vocabulary
        return tuple(takes(name, fresh(vocabulary.value_of(name), taken)) for name in variables)

    def _cells(self, block: Block) -> Iterator[tuple[Vector, int]]:
        world = tuple((name, Constant(value)) for name, value in (*block.inputs, *block.forced))
        spreads = [self.types.values(Variable(name, world)) for name in block.variables]
        for cell in product(*(range(len(self.domains[name])) for name in block.variables)):
            types = self.types.everything
            for name, spread, position in zip(block.variables, spreads, cell, strict=True):
                types &= spread.get(self.domains[name][position], 0)
            yield cell, types

    def _events(self, block: Block, cube: Cube) -> list[tuple[str, Term]]:
        return [
            (name, Constant(self.domains[name][position]))
            for name, position in zip(block.variables, cube, strict=True)
            if position is not None
        ]

    def counterfactual(self, block: Block, cube: Cube) -> Terms:
        """An event of a block, as a statement about response types."""
        world = tuple((name, Constant(value)) for name, value in (*block.inputs, *block.forced))
        return tuple(takes(Variable(n, world), value) for n, value in self._events(block, cube))

    def known(self, block: Block, cube: Cube) -> Term:
        """The same probability, in terms of the known distributions."""
        events = tuple(takes(name, value) for name, value in self._events(block, cube))
        formula = self._formula(block, events) if events else ONE
        if formula is None:
            raise Unsupported("a margin of an identified distribution could not be written out")
        return formula

    def _formula(self, block: Block, events: Terms) -> Term | None:
        """Inputs are as good as randomised, so to see them is the same as to set them."""
        inputs, forced = (
            tuple((name, Constant(value)) for name, value in setting)
            for setting in (block.inputs, block.forced)
        )
        g = self.knowledge.structure
        if self.frame.pinned & g.descendants(g.mask(name for name, _ in forced)):
            # The evidence was seen in the actual world, and under `do` it would be another event.
            forcing = tuple(under(event, forced) for event in events)
            return self.knowledge.formula(Probability(forcing, self.events))
        seen = tuple(takes(name, value) for name, value in inputs)
        return self.knowledge.formula(
            Probability(events, (*seen, *self.events), forced)
        ) or self.knowledge.formula(Probability(events, self.events, (*inputs, *forced)))

    def _assumed_free(self, types: int) -> bool:
        """Whether the assumptions make a set of types independent of the inputs."""
        return not types or any(
            all(atom & types in (0, atom) for atom in atoms) for atoms in self._free_partitions
        )

    @cached_property
    def _free_partitions(self) -> list[list[int]]:
        partitions = []
        for statement in self.knowledge.independences:
            for side, inputs in self.free_sides(statement):
                if inputs == set(self.inputs):
                    partitions += self.partitions(side)
        return partitions

    def free_sides(self, statement: Independent) -> Iterator[tuple[Terms, set[str]]]:
        """Read a statement as: some variables are independent of some inputs in each stratum."""
        covariates = named_in(*self.events)[0]
        if statement.cut_into or statement.cut_out_of or _plain(statement.given) != covariates:
            return
        for side, other in (statement.left, statement.right), (statement.right, statement.left):
            names = _plain(other)
            if names and all(isinstance(each, Variable) for each in side):
                read, forced = named_in(*side)
                if read <= set(self.typed) and forced <= {*self.typed, *self.inputs}:
                    yield side, names & set(self.inputs)

    def partitions(self, variables: Terms) -> list[list[int]]:
        """The classes of types that agree on the variables, for each value of their symbols."""
        symbols = list(dict.fromkeys(s for each in variables for s in free_symbols(each)))
        partitions = []
        try:
            for values in assignments(symbols, self.domains):
                atoms = [self.types.everything]
                for variable in variables:
                    spread = self.types.values(substitute(variable, values)).values()
                    atoms = [atom & types for atom in atoms for types in spread if atom & types]
                partitions.append(atoms)
        except Unsupported:
            return []
        return partitions


def _plain(entries: Terms) -> set[str] | None:
    """The names of factual variables, if each entry stands for all the values of one."""
    names = set()
    for entry in entries:
        match entry:
            case Variable(name, ()) | Relation(Variable(name, ()), "=", Symbol()):
                names.add(name)
            case _:
                return None
    return names


def subsets(names: Sequence[str]) -> list[tuple[str, ...]]:
    """From the whole set down to the empty one."""
    return [each for size in range(len(names), -1, -1) for each in combinations(names, size)]
