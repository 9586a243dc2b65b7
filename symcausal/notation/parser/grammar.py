"""The precedence of operators, from implication down to a single factor."""

from typing import cast

from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.factors import OPENS_FACTOR, read_primary
from symcausal.notation.parser.meanings.interventions import as_forced, read_value
from symcausal.notation.parser.meanings.numbers import raised, ratio
from symcausal.notation.parser.meanings.phrases import (
    Forced,
    Listed,
    Outcome,
    as_event,
    as_number,
    as_quantity,
    members,
)
from symcausal.notation.parser.meanings.scripts import read_script
from symcausal.notation.parser.operators.indicators import is_indicator
from symcausal.notation.source.spellings import BRACKETS, CLOSERS, COMPARISONS
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import negate
from symcausal.terms.nodes import (
    Add,
    Cases,
    Comparison,
    Constant,
    Independent,
    Logic,
    Mul,
    Relation,
    Symbol,
    Term,
    Variable,
)


class Parser(Cursor):
    def side(self, other: Term | None = None) -> Term:
        first = self.token
        if isinstance(other, Variable) and self.peek().kind == "stop":
            return as_quantity(self, read_value(self, other.name), first)
        return as_quantity(self, self.formula(), first)

    def statement(self) -> Term:
        first = self.token
        premise = self._clause()
        if not self.accept("=>"):
            return premise
        start = self.token
        return Logic("implies", (self._claim(premise, first), self._claim(self._clause(), start)))

    def _claim(self, term: Term, first: Token) -> Term:
        return term if isinstance(term, Independent) else as_event(self, term, first)

    def _clause(self) -> Term:
        first = self.token
        term = self.formula()
        if self.token.kind == ",":
            self.advance()
            term = Listed((term, *self.listed(self.formula)))
        if self.token.kind in ("independent", "dependent"):
            from symcausal.notation.parser.operators.independence import read_independence

            return read_independence(self, term, first)
        return term

    def formula(self) -> Term:
        first = self.token
        term = self._logic()
        if self.token.kind != "if":
            return term
        branches = []
        while self.accept("if"):
            start = self.token
            branches.append((as_quantity(self, term, first), as_event(self, self._logic(), start)))
            if not self.accept("else"):
                return Cases(tuple(branches), None)
            first, term = self.token, self._logic()
        return Cases(tuple(branches), as_quantity(self, term, first))

    def _logic(self) -> Term:
        """Comparisons joined by `and`, and those joined by `or`."""
        term = self._comparison()
        if self.token.kind not in ("and", "or"):
            return term
        groups = [[term]]
        while self.token.kind in ("and", "or"):
            if self.advance().kind == "or":
                groups.append([])
            groups[-1].append(self._comparison())
        parts = [Logic("and", tuple(group)) if group[1:] else group[0] for group in groups]
        return Logic("or", tuple(parts)) if parts[1:] else parts[0]

    def _comparison(self) -> Term:
        if self.accept("not") or self.accept("~"):
            self.descend()
            negated = Logic("not", (self._comparison(),))
            self.has_propositions |= isinstance(negated.parts[0], Variable)
            self.depth -= 1
            return negated
        first = self.token
        left = self.expression()
        if self.token.kind in ("in", "not in") and self.peek().text not in ("G", "D"):
            return self.within_set(as_quantity(self, left, first))
        if self.token.kind in (":=", "<-") and isinstance(left, Variable) and not left.do:
            self.advance()
            return as_forced(
                self, [(left.name, as_quantity(self, read_value(self, left.name), first))], first
            )
        relations: list[Term] = []
        while self.token.kind in COMPARISONS:
            comparison = cast("Comparison", self.advance().kind)
            if isinstance(left, Forced) and len(left.do) == 1 and comparison == "=":
                return self._forced_to(left, first)
            variable = left.variable if isinstance(left, Outcome) else left
            right = read_value(self, variable.name if isinstance(variable, Variable) else None)
            relations += self._related(left, comparison, right, first)
            left = right
        return (
            Logic("and", tuple(relations)) if relations[1:] else relations[0] if relations else left
        )

    def _forced_to(self, left: Forced, first: Token) -> Forced:
        """The value of `do(X) = x`, which stands outside the bracket."""
        ((name, value),) = left.do
        if value != self.vocabulary.value_of(name):
            raise self.error(f"`{name}` is set to two values at once", first, self.token)
        return Forced(((name, as_quantity(self, read_value(self, name), first)),))

    def _related(self, left: Term, comparison: Comparison, right: Term, first: Token) -> list[Term]:
        """One relation; or, between two lists, one for each pair."""
        if not isinstance(left, Listed):
            check = as_quantity if isinstance(left, Variable | Constant | Symbol) else as_number
            return [Relation(as_quantity(self, left, first), comparison, check(self, right, first))]
        lefts = members(left)
        rights = members(right) if isinstance(right, Listed) else [right] * len(lefts)
        if comparison != "=" or len(lefts) != len(rights):
            raise self.error("lists can only be equal, and must be as long", first, self.previous())
        pairs = zip(lefts, rights, strict=True)
        return [Listed(tuple(each for a, b in pairs for each in self._related(a, "=", b, first)))]

    def within_set(self, left: Term) -> Term:
        sign = self.advance()
        if self.token.kind not in BRACKETS:
            raise self.error("cannot read this set; list its values, as in `{0, 1}`", self.token)
        opener = self.advance()
        variable = left.name if isinstance(left, Variable) else None
        values = self.listed(lambda: as_quantity(self, read_value(self, variable), opener))
        if opener.kind in ("(", "[") and len(values) == 2 and self.token.kind in (")", "]"):
            self.note(f"`{self.typed(opener, self.token)}` is read as an interval")
            above = Relation(left, ">=" if opener.kind == "[" else ">", values[0])
            below = Relation(left, "<=" if self.advance().kind == "]" else "<", values[1])
            event: Term = Logic("and", (above, below))
        else:
            self.close(opener)
            options = tuple(Relation(left, "=", value) for value in values)
            event = Logic("or", options) if options[1:] else options[0]
        return event if sign.kind == "in" else Logic("not", (event,))

    def expression(self, juxtapose: bool = True) -> Term:
        first = self.token
        term = self.product(juxtapose)
        if self.token.kind not in ("+", "-"):
            return term
        terms = [as_number(self, term, first)]
        while self.token.kind in ("+", "-"):
            sign, first = self.advance(), self.token
            term = as_number(self, self.product(juxtapose), first)
            terms.append(negate(term) if sign.kind == "-" else term)
        return Add(tuple(terms))

    def product(self, juxtapose: bool = True) -> Term:
        negative = False
        while self.token.kind in ("+", "-"):
            negative ^= self.advance().kind == "-"
        first, depth = self.token, self.depth
        term = self.factor()
        if self.token.kind in ("*", "/", ".") or (juxtapose and self._factor_follows()):
            term = self._more_factors(as_number(self, term, first), first, juxtapose)
            self.depth = depth
        if self.token.kind == "after" or (self.token.kind == "|" and self.peek().kind == "_"):
            from symcausal.notation.parser.operators.kernels import read_operation

            term = read_operation(self, as_number(self, term, first), first)
        return negate(as_number(self, term, first)) if negative else term

    def _more_factors(self, term: Term, first: Token, juxtapose: bool) -> Term:
        factors, has_divided = [term], False
        while True:
            kind = self.token.kind
            if self._is_cross():
                if any(index.name == "x" for index in self.bound):
                    raise self.error("this `x` may be the index or a sign; write `*`", self.token)
                self.note("an `x` between factors is read as a sign of multiplication")
                self.advance()
            elif kind in ("*", "/") or (kind == "." and self.peek().kind in OPENS_FACTOR):
                self.advance()
            elif not (juxtapose and self._factor_follows()):
                return Mul(tuple(factors)) if factors[1:] else factors[0]
            elif has_divided:
                self.note("after `/`, only the first factor divides: `a/b c` is read as `(a/b) c`")
            start = self.token
            factor = as_number(self, self.factor(), start)
            if has_divided := kind == "/":
                self.descend()
                factors = [
                    ratio(self, Mul(tuple(factors)) if factors[1:] else factors[0], factor, first)
                ]
            else:
                factors.append(factor)

    def _is_cross(self) -> bool:
        """Whether plain text has `P(a) x P(b)`."""
        if self.token.text != "x" or self.is_latex or not (self.token.gap and self.peek().gap):
            return False
        return self.previous().kind in (")", "]", "number") and self.peek().kind in OPENS_FACTOR

    def _factor_follows(self) -> bool:
        token = self.token
        if token.kind not in OPENS_FACTOR:
            return False
        if token.kind == "|":
            return _opens_absolute(self)
        if token.kind == "number":
            return self.previous().kind in CLOSERS.values() or is_indicator(self)
        if not self.integrals:
            return True
        from symcausal.notation.parser.operators.integrals import at_differential

        return not at_differential(self)

    def factor(self) -> Term:
        self.descend()
        first = self.token
        if first.kind in ("+", "-"):
            self.advance()
            term = as_number(self, self.factor(), first)
            term = negate(term) if first.kind == "-" else term
        else:
            term = read_primary(self)
        if self.token.kind in ("^", "**"):
            base = as_number(self, term, first)
            if self.advance().kind == "^" and self.token.kind == "{":
                exponent = self.within(read_script(self), self.expression)
            else:
                exponent = self.factor()
            term = raised(self, base, as_number(self, exponent, first), first)
        self.depth -= 1
        return term


def _opens_absolute(cursor: Cursor) -> bool:
    """Whether a `\\left|` after a factor has its `\\right|`, and so is no conditioning bar."""
    if cursor.token.font != r"\left":
        return False
    depth = 0
    for position in range(cursor.position + 1, len(cursor.tokens)):
        token = cursor.tokens[position]
        depth += (token.kind in CLOSERS) - (token.kind in CLOSERS.values())
        if depth < 0 or (depth == 0 and token.kind == "|"):
            return depth == 0
    return False
