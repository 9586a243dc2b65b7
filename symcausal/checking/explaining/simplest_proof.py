"""Once a step is proved, the plainest proof of it: the one that its author had in mind.

It does without the assumptions that it can. Then the terms that the two sides do not share are
paired by routes of single rules, and the laws of probability do the rest. Failing that, it does
without the diagram's independences if it can.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from symcausal.budget import Budget
from symcausal.checking.explaining.naming import LAWS, CitedProof
from symcausal.checking.explaining.rule_search import (
    MAX_PAIRS,
    Mean,
    RuleSearch,
    in_world_of,
    means_in,
    only_in,
)
from symcausal.errors import SymcausalError, TooLarge
from symcausal.graphs.graph import Graph
from symcausal.identify.engine.obstacles import Obstructed
from symcausal.identify.search import solve
from symcausal.kernel.proofs import Checker, Proof
from symcausal.kernel.theorem import Theorem
from symcausal.prove.answers import Proposal, Step
from symcausal.prove.certifying import certified
from symcausal.prove.chains import Chain
from symcausal.prove.search import SHORT_PROOF, by_rewriting, find_proof, on_units, proof_on
from symcausal.results.verdicts import Ground
from symcausal.terms.arithmetic import ONE
from symcausal.terms.canonical import canonical
from symcausal.terms.nodes import Constant, Independent, Relation, Term
from symcausal.terms.worlds import intervened, is_unit_level, mentioned, random_variables
from symcausal.theory.theory import Theory

MAX_REPLAYED_VARIABLES = 12

Changes = dict[Term, Proof]
"""For some terms, the proof that each equals another."""


def plainest(theorem: Theorem, checker: Checker, graph: Graph, work: int) -> Theorem:
    """The theorem by the plainest proof found; or as it is, if none is plainer.

    `work` is what the first proof took. A plainer one may take a few times as much.
    """
    claim, whole = theorem.statement, Budget(max(4 * work, SHORT_PROOF))
    for statement, _ in theorem.assumptions:
        fewer = [each for each, _ in theorem.assumptions if each != statement]
        checker.budget = whole.part(2 * work + 500)
        with suppress(TooLarge):
            if len(fewer) < len(theorem.assumptions) and (
                proof := find_proof(checker, claim, fewer)
            ):
                theorem = certified(checker, proof)
    assume = [each for each, _ in theorem.assumptions]
    if (
        isinstance(claim, Independent)
        or not mentioned([claim])
        or theorem.proof.rule == "assumption"
    ):
        return theorem
    if isinstance(claim, Relation) and claim.comparison != "=":
        return theorem
    checker.budget, proof = Budget(2 * SHORT_PROOF), None
    if isinstance(claim, Relation) and not is_unit_level(claim):
        with suppress(SymcausalError, Obstructed):
            proof = _TextbookProof(Chain(checker), graph, assume).proof(claim)
    if not proof and work < SHORT_PROOF // 5:
        checker.budget = Budget(4 * work + 1000)
        with suppress(TooLarge):
            proof = _with_all_confounded(checker, claim, assume)
    return certified(checker, proof) if proof else theorem


def _with_all_confounded(checker: Checker, claim: Term, assume: Sequence[Term]) -> Proof | None:
    found = on_units(
        claim, lambda each: proof_on(checker, each, assume, "confounded", by_rewriting)
    )
    return found and (
        on_units(claim, lambda each: proof_on(checker, each, assume, "complete", by_rewriting))
        or found
    )


class _TextbookProof:
    def __init__(self, chain: Chain, graph: Graph, assume: Sequence[Term]) -> None:
        self._chain, self._graph, self._assume = chain, graph, assume
        self._router = RuleSearch(graph, assume)

    def proof(self, claim: Relation) -> Proof | None:
        chain = self._chain
        if canonical(claim.left) == canonical(claim.right):
            found = self._by_laws(claim)
            return found and CitedProof(found, Ground("rearrangement"))
        for changes in self._guesses(claim):
            sides = [
                chain.within(side, [*each.values()])
                for side, each in zip((claim.left, claim.right), changes, strict=True)
            ]
            left, right = (chain.statement(side).right for side in sides)
            if rest := self._by_laws(Relation(left, "=", right)):
                rest = rest if canonical(left) == canonical(right) else CitedProof(rest, LAWS)
                multiples = tuple(((), weight, ()) for weight in (ONE, Constant(-1), ONE))
                whole = Proof("combination", claim, multiples, False, premises=[*sides, rest])
                return chain.tried(whole)
        return None

    def _by_laws(self, claim: Relation) -> Proof | None:
        return proof_on(self._chain.checker, claim, (), "", by_rewriting, uses_diagram=False)

    def _guesses(self, claim: Relation) -> Iterator[tuple[Changes, Changes]]:
        """Ways to rewrite the left side and the right so that they may meet, the plainest first."""
        left, right = claim.left, claim.right
        yield {}, {}
        olds, news = only_in(left, right), only_in(right, left)
        if len(olds) * len(news) > MAX_PAIRS:
            return
        paired: Changes = {}
        for old in olds:
            if found := next(
                filter(None, (self._along(self._router.route(old, new)) for new in news)), None
            ):
                paired[old] = found
        if paired:
            yield paired, {}
        reached = [self._chain.statement(proof).right for proof in paired.values()]
        olds, news = (
            [old for old in olds if old not in paired],
            [new for new in news if new not in reached],
        )
        for sources, targets in ((olds, news), (news, olds)):
            for source in sources[:2]:
                if lifted := self._lifted(targets, source):
                    yield paired | lifted, lifted
        is_identification = not all(any(map(intervened, means_in(side))) for side in (left, right))
        if (
            is_identification
            and not self._assume
            and len(mentioned([claim])) <= MAX_REPLAYED_VARIABLES
        ):
            derived = self._derived(only_in(left, right) + only_in(right, left))
            yield derived, derived

    def _along(self, route: Sequence[Proposal] | None, is_reversed: bool = False) -> Proof | None:
        """The proof of each link of a route, under the name of its rule."""
        chain, links = self._chain, []
        for left, _, right, rule, reason in route or ():
            sides = (right, left) if is_reversed else (left, right)
            claim, cited = Relation(sides[0], "=", sides[1]), reason if rule == "assumption" else ()
            found = chain.tried(Proof("do-calculus", *sides)) or proof_on(
                chain.checker,
                claim,
                [each for each in cited if isinstance(each, Term)],
                "",
                by_rewriting,
                not cited,
            )
            if not found:
                return None
            links.append(CitedProof(found, Ground(rule, reason)))
        return chain.joined(links[::-1] if is_reversed else links) if links else None

    def _lifted(self, means: Sequence[Mean], source: Mean) -> Changes:
        """Read observational terms as terms in the source's world, wherever the rules allow."""
        routes = (
            (m, self._router.route(forced, m)) for m in means if (forced := in_world_of(m, source))
        )
        return {
            mean: found for mean, route in routes if (found := self._along(route, is_reversed=True))
        }

    def _derived(self, means: Sequence[Mean]) -> Changes:
        """The proof of the formula that `derive` gives for each causal term."""
        changes: Changes = {}
        for mean in means:
            if intervened(mean) and not random_variables(mean):
                steps = [
                    s
                    for s in solve(mean, Theory(self._graph)).answer().steps()
                    if isinstance(s, Step)
                ]
                links = [
                    CitedProof(s.theorem.proof, Ground(s.rule, s.reason))
                    if _is_causal(s.rule)
                    else s.theorem.proof
                    for s in steps
                ]
                changes |= {mean: self._chain.joined(links)} if links else {}
        return changes


def _is_causal(rule: str) -> bool:
    words = ("rule ", "consistency", "independence", "exclusion", "district", "factor")
    return any(word in rule.replace("chain rule", "") for word in words)
