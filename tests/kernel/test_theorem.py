"""A theorem can be had only by a proof, and each rule keeps to its side conditions."""

import subprocess
import sys

import pytest

import symcausal as sc
from symcausal.elaborate.reading import read_query, read_statement
from symcausal.kernel.hypotheses import Rejected
from symcausal.kernel.proofs import Proof
from symcausal.kernel.theorem import Theorem
from symcausal.prove.certifying import checker_for
from symcausal.terms.arithmetic import ONE
from symcausal.terms.nodes import Constant, Sum, Symbol
from symcausal.theory.theory import Theory

GRAPH = sc.Graph("Z -> X -> Y; Z -> Y")
X = Symbol("x", "X")


def said(text):
    return read_statement(text, GRAPH.vocabulary).term


def term(text):
    return read_query(text, GRAPH.vocabulary).term


def checked(text, proof, *assume):
    return Theorem(checker_for(said(text), Theory(GRAPH, map(said, assume))), proof)


def test_a_theorem_cannot_be_changed_or_imitated():
    theorem = checked("P(x) = P(x)", Proof("reflexivity", term("P(x)")))
    with pytest.raises(AttributeError):
        theorem.statement = said("P(x) = P(y)")
    with pytest.raises(TypeError):
        type("Forged", (Theorem,), {})


def test_the_kernel_loads_no_search_reader_or_algebra_system():
    code = "import sys, symcausal.kernel.theorem; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    ours = {name.split(".")[1] for name in loaded.split() if name.startswith("symcausal.")}
    assert ours <= {"budget", "errors", "graphs", "kernel", "terms", "theory"}
    assert "kernel" in ours and {"sympy", "flint", "lark"}.isdisjoint(loaded.split())


def test_a_supposition_must_be_discharged():
    with pytest.raises(Rejected, match="left open"):
        checked("P(x) = 1", Proof("supposition", said("P(x) = 1")))


def test_what_is_supposed_of_one_value_is_not_used_for_others():
    supposed = Proof("supposition", said("P(x) = 1"))
    checker = checker_for(said("P(X=1) = 1"), Theory(GRAPH))
    for proof in (
        Proof("instance", ((X, ONE),), premises=[supposed]),
        Proof("combination", said("P(X=1) = 1"), (((), ONE, ((X, ONE),)),), premises=[supposed]),
    ):
        with pytest.raises(Rejected):
            checker.proved(proof)
    whole = Sum((X,), term("P(x)"))
    changed = Proof("substitution", premises=[Proof("reflexivity", whole), supposed])
    assert checker.proved(changed).statement.right == whole


def test_an_inequality_takes_no_negative_weight():
    cited = Proof("assumption", said("E[Y] >= 0"))
    proof = Proof("combination", said("E[Y] <= 0"), (((), Constant(-1), ()),), premises=[cited])
    with pytest.raises(Rejected, match="never negative"):
        checked("E[Y] <= 0", proof, "E[Y] >= 0")


def test_a_value_that_nobody_named_need_not_have_a_chance():
    text = "P(X=0) + P(X=1) < 1"
    floor = Proof("oracle", "a test", said("1 - P(X=0) - P(X=1) >= P(X=5)"))
    with pytest.raises(Rejected, match="may be 0"):
        checked(text, Proof("positivity", said(text), premises=[floor]))


def test_a_coarser_diagram_serves_only_for_the_variables_that_it_lets_be_forced():
    text = "P(y | do(x)) = P(y)"
    inner = Proof("combination", said(text))
    with pytest.raises(Rejected, match="forces another"):
        checked(text, Proof("simpler diagram", ("X", "Y"), (), (), "coarse", premises=[inner]))
