"""The steps of a derivation: each goal's move, checked by the kernel, within the whole formula."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from symcausal.errors import TooLarge
from symcausal.graphs.graph import Graph
from symcausal.identify.formulas.folding import with_expectations
from symcausal.identify.formulas.goals import (
    DEFINITION,
    DO_CALCULUS,
    LAWS,
    Goal,
    Move,
    map_goals,
    stated,
)
from symcausal.identify.steps.notations import halfway, with_do, with_subscripts
from symcausal.rules import calculus, laws
from symcausal.rules.step import Inapplicable, Step
from symcausal.terms.canonical import canonical
from symcausal.terms.nodes import (
    Average,
    Definition,
    Mul,
    Named,
    Phrase,
    Probability,
    Term,
)
from symcausal.terms.phrases import joined
from symcausal.terms.walks import children

MAX_ONE_BY_ONE = 3
"""A line rewrites one factor of a product; of a longer product, all that the same rule rewrites."""

UNCHECKED: Phrase = ("not rechecked",)
"""The reason of a step that the search has made and the kernel cannot follow."""


class Prover:
    def __init__(self, graph: Graph, lemmas: Mapping[Definition, Goal], notation: str) -> None:
        self.graph = graph
        self.subscripts = notation == "counterfactual"
        self.moves: dict[Goal, tuple[Step | None, Term]] = {}
        self.lemmas: dict[Definition, list[Step]] = {}
        for definition, goal in lemmas.items():
            self.lemmas[definition] = self.steps(goal, [Move(LAWS, definition.body)])

    def steps(self, root: Goal, endings: Sequence[Move]) -> list[Step]:
        """From the goal, through its moves, and then through `endings`."""
        first = line = root.stated()
        steps = []
        if not _alike(line, opening := self.shown(line)):
            steps.append(self.checked(Move("notation", opening), line, opening))
            line = opening
        current = self.past_silent_moves(root)
        while chosen := self.next_goals(current):
            made = [step for goal in chosen if (step := self.move(goal)[0])]
            moved = map_goals(current, lambda goal: self.move(goal)[1] if goal in chosen else goal)
            current = self.past_silent_moves(moved)
            following = with_expectations(self.shown(stated(current)))
            if not _alike(line, following):
                steps.append(made[0]._replace(left=line, right=following, reason=_reasons(made)))
                line = following
        for ending in endings:
            if not _alike(line, ending.result):
                steps.append(self.checked(ending, line, ending.result))
                line = ending.result
        result = endings[-1].result
        if steps:
            return [*steps[:-1], steps[-1]._replace(right=result)]
        return [] if first == result else [laws.probability(first, result, "notation")]

    def shown(self, term: Term) -> Term:
        return (with_subscripts if self.subscripts else with_do)(term, self.graph.structure)

    def past_silent_moves(self, term: Term) -> Term:
        def advanced(goal: Goal) -> Term:
            step, result = self.move(goal)
            return goal if step else self.past_silent_moves(result)

        return map_goals(term, advanced)

    def next_goals(self, term: Term) -> dict[Goal, None]:
        """The first open goal, and those that take the same rule in parallel terms."""
        chosen: dict[Goal, None] = {}
        rules: list[str] = []

        def choose(part: Term) -> bool:
            if isinstance(part, Goal):
                step = self.move(part)[0]
                assert step is not None
                rules.append(step.rule)
                if step.rule == rules[0]:
                    chosen[part] = None
                return part in chosen
            if isinstance(part, Mul) and len(part.factors) <= MAX_ONE_BY_ONE:
                return any(map(choose, part.factors))
            return not isinstance(part, Average | Named) and sum(map(choose, children(part))) > 0

        choose(term)
        return chosen

    def move(self, goal: Goal) -> tuple[Step | None, Term]:
        """The goal's step, or None if it changes nothing that is printed; and what it leaves."""
        if goal not in self.moves:
            move = self.split(goal) if self.subscripts else goal.move
            before, after = self.shown(goal.stated()), self.shown(stated(move.result))
            silent = _alike(with_expectations(before), with_expectations(after))
            self.moves[goal] = None if silent else self.checked(move, before, after), move.result
        return self.moves[goal]

    def split(self, goal: Goal) -> Move:
        """With subscripts, rule 2 of do-calculus is two steps: independence and consistency."""
        move = goal.move
        if move.rule != DO_CALCULUS:
            return move
        before, after = goal.stated(), stated(move.result)
        assert isinstance(before, Probability) and isinstance(after, Probability)
        rules = ["independence", "consistency"]
        for acted, seen in ((before, after), (after, before)):
            if middle := halfway(acted, seen, self.graph.structure):
                return Move(rules[0], Goal(partial(stated, middle), Move(rules[1], move.result)))
            rules.reverse()
        return move._replace(rule="exclusion" if before.do != after.do else "independence")

    def checked(self, move: Move, before: Term, after: Term) -> Step:
        """The step by the plainest rule that gives it; failing those, by factorization."""
        if move.rule == DEFINITION:
            assert isinstance(after, Named)
            lemma = self.lemmas[after.definition]
            rules = ", ".join(dict.fromkeys(step.rule for step in lemma))
            reason: Phrase = (after.definition.name, f" is derived by {rules}")
            if any(UNCHECKED[0] in step.reason for step in lemma):
                reason += ("; ", *UNCHECKED)
            return laws.computed(before, after, DEFINITION, reason)
        if move.assumed is not None:
            with suppress(Inapplicable, TooLarge):
                return laws.assumption(move.assumed, before, after, self.graph)
            return laws.computed(before, after, move.rule, (move.assumed, "; ", *UNCHECKED))
        for rule in self.rules(move.rule, before, after):
            with suppress(Inapplicable, TooLarge):
                return rule(before, after)
        name = _BY_FACTORS.get(move.rule, move.rule)
        with suppress(Inapplicable, TooLarge):
            return laws.factorization(self.graph, before, after, name, move.reason())
        return laws.computed(before, after, name, UNCHECKED)

    def rules(self, name: str, before: Term, after: Term) -> list[Callable[[Term, Term], Step]]:
        graph = self.graph
        if name not in (DO_CALCULUS, "consistency", "exclusion", "independence", "notation"):
            return [partial(laws.probability, rule=name, values=graph.values)]
        if not isinstance(before, Average) or not isinstance(after, Average):
            return [partial(laws.probability, rule=name)] if name != "independence" else []
        by_name: dict[str, Callable[[Term, Term], Step]] = {
            DO_CALCULUS: self.do_calculus,
            "consistency": calculus.consistency,
            "exclusion": partial(calculus.exclusion, graph),
            "independence": partial(calculus.independence, graph),
        }
        by_name["notation"] = partial(laws.probability, rule="notation")
        order = dict.fromkeys((name, "notation", "exclusion", "consistency", DO_CALCULUS))
        return [by_name[each] for each in order if each in by_name]

    def do_calculus(self, before: Term, after: Term) -> Step:
        sides = (with_do(side, self.graph.structure) for side in (before, after))
        return calculus.do_calculus(self.graph, *sides)


_BY_FACTORS = {"consistency": "consistency and exclusion", "notation": "exclusion"}
"""The names of moves that take more than the one rule."""


def _alike(first: Term, second: Term) -> bool:
    return first == second or canonical(first) == canonical(second)


def _reasons(steps: Sequence[Step]) -> Phrase:
    return joined(dict.fromkeys(step.reason for step in steps if step.reason), "; ")
