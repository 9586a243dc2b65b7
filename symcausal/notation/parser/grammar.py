"""The precedence of operators, from implication down to a single factor."""

from typing import cast

from symcausal.notation.parser import (
    averages,
    effects,
    functions,
    integrals,
    kernels,
    references,
    regressions,
    statements,
    sums,
)
from symcausal.notation.parser.cursor import Cursor
from symcausal.notation.parser.defined import ACCENTS, read_defined
from symcausal.notation.parser.interventions import (
    ancestors,
    as_forced,
    as_slots,
    read_do,
    read_value,
)
from symcausal.notation.parser.names import (
    NAMES,
    exact,
    join_underscores,
    parted,
    split_word,
    unknown,
)
from symcausal.notation.parser.numbers import raised, ratio, read_number
from symcausal.notation.parser.phrases import (
    Forced,
    Listed,
    Outcome,
    as_event,
    as_number,
    as_quantity,
    members,
)
from symcausal.notation.parser.scripts import read_group, read_script
from symcausal.notation.source.spellings import AVERAGES, BRACKETS, CLOSERS, COMPARISONS, TRUTHS
from symcausal.notation.source.tokens import Token
from symcausal.terms.arithmetic import negate
from symcausal.terms.binding import free_symbols
from symcausal.terms.nodes import (
    Add,
    Call,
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

_READERS = {
    "sum": sums.read_sum,
    "product": sums.read_sum,
    "integral": integrals.read_integral,
    "fraction": functions.read_fraction,
    "root": functions.read_root,
    "begin": functions.read_environment,
    "|": functions.read_absolute,
}
_OPENS_FACTOR = {*NAMES, *CLOSERS, *ACCENTS, *_READERS, "number", "infinity"}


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
            return statements.read_independence(self, term, first)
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
            term = kernels.read_operation(self, as_number(self, term, first), first)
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
            elif kind in ("*", "/") or (kind == "." and self.peek().kind in _OPENS_FACTOR):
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
        return self.previous().kind in (")", "]", "number") and self.peek().kind in _OPENS_FACTOR

    def _factor_follows(self) -> bool:
        token = self.token
        if token.kind not in _OPENS_FACTOR:
            return False
        if token.kind == "|":
            return functions.opens_absolute(self)
        if token.kind == "number":
            return self.previous().kind in CLOSERS.values() or functions.is_indicator(self)
        return not (self.integrals and integrals.at_differential(self))

    def factor(self) -> Term:
        self.descend()
        first = self.token
        if first.kind in ("+", "-"):
            self.advance()
            term = as_number(self, self.factor(), first)
            term = negate(term) if first.kind == "-" else term
        else:
            term = self._primary()
        if self.token.kind in ("^", "**"):
            base = as_number(self, term, first)
            if self.advance().kind == "^" and self.token.kind == "{":
                exponent = self.within(read_script(self), self.expression)
            else:
                exponent = self.factor()
            term = raised(self, base, as_number(self, exponent, first), first)
        self.depth -= 1
        return term

    def _primary(self) -> Term:
        kind = self.token.kind
        if kind in NAMES:
            return self._named()
        if kind == "number":
            return (
                functions.read_indicator(self)
                if functions.is_indicator(self)
                else read_number(self)
            )
        if kind in CLOSERS:
            return self._bracket()
        if kind in ACCENTS:
            return self._accented()
        if kind in _READERS:
            return _READERS[kind](self)
        if self.accept("infinity"):
            return Call("oo")
        raise self.unexpected("a quantity")

    def _bracket(self) -> Term:
        is_one_name = self.peek().kind in (*NAMES, "number") and self.peek(2).kind == "}"
        if self.token.kind == "{" and is_one_name and self.peek(3).kind != "^":
            self.replace(3, [self.peek()])
            return self._primary()
        if self.token.kind == "{" and sums.is_braced_sign(self):
            self._drop_braces()
            return self._primary()
        opener = self.advance()
        term = self.statement()
        if self.accept("over"):
            below = as_number(self, self.formula(), opener)
            term = ratio(self, as_number(self, term, opener), below, opener)
        elif opener.kind == r"\{" and self.accept(":"):
            term = statements.read_family(self, term, opener)
        self.close(opener)
        if opener.kind == r"\{" and self.token.kind == "_" and self._indexes_family(term):
            self.advance()
            script = read_script(self, lower=True)
            return self.within(script, lambda: statements.read_family(self, term, opener))
        if opener.kind not in BRACKETS:
            return Call(opener.kind, (as_number(self, term, opener),))
        if isinstance(term, Independent):
            return statements.in_diagram(self, term)
        if self.token.kind == "_" or (opener.kind == "{" and self.token.kind in ("^", "(", "'")):
            return references.with_world(self, term, opener)
        return term

    def _indexes_family(self, term: Term) -> bool:
        """Whether the subscript is an index, as in `\\{Y_x\\}_x`, and so no intervention."""
        index = self.peek(2 if self.peek().kind == "{" else 1).text
        return any(symbol.name == index for symbol in free_symbols(term))

    def _drop_braces(self) -> None:
        start = self.position
        inside = read_group(self)
        end = self.position
        self.move_to(start)
        self.replace(end - start, inside)

    def _named(self) -> Term:
        join_underscores(self)
        first = self.token
        if self.defined and (term := read_defined(self)):
            return term
        if event := effects.read_response_type(self):
            return event
        if first.kind == "word":
            if regressions.is_moment(self):
                return regressions.read_moment(self)
            if averages.is_average(self):
                return averages.read_average(self)
            if first.text in ("do", "Do", "DO", "set") and self.peek().kind in BRACKETS:
                return read_do(self)
            if references.is_parents(self):
                return references.read_parents(self)
            if effects.is_effect(self):
                return effects.read_effect(self)
            if functions.is_function(self):
                return functions.read_function(self)
            if functions.is_indicator(self):
                return functions.read_indicator(self)
        if term := references.read_reference(self):
            self._refuse_call(term, first)
            if self.token.kind == "," and self.peek().kind == "dots":
                return references.read_ellipsis(self, term, first)
            return term
        return self._stranger()

    def _stranger(self) -> Term:
        """A word that is no name of the model."""
        first = self.token
        if first.kind == "quoted":
            return Constant(self.advance().text)
        if first.text in ("oo", "inf"):
            self.advance()
            return Call("oo")
        if first.text.lower() in ("true", "false"):
            return Constant(TRUTHS[self.advance().text.lower()])
        is_compared = self.peek().kind in COMPARISONS and self.previous().kind in (
            *BRACKETS,
            ",",
            "|",
        )
        self._refuse_flattened(first)
        is_mean = first.text[:1] == "E" and not first.font and not self.vocabulary.has("E")
        if is_mean and first.kind == "word" and first.text[1:] in self.vocabulary.variables:
            self.replace(1, parted(first, ["E", first.text[1:]]))
            return self._named()
        if not is_compared and split_word(self):
            return self._named()
        if first.text in AVERAGES:
            raise self.error(f"`{first.text}` needs a bracket after it", first)
        error = unknown(self, first.text, first)
        if self.previous().kind in ("=", "!=") and self.position > 0 and "?" not in error.message:
            error = self.error(
                f'{error.message}; a label needs quotes, as in "{first.text}"', first
            )
        raise error

    def _refuse_flattened(self, word: Token) -> None:
        """A PDF gives `Yx` for `Y_x`, which looks like a product."""
        outcome, value = exact(self, word.text[:1]), exact(self, word.text[1:])
        if not (isinstance(outcome, Variable) and isinstance(value, Symbol)):
            return
        if value.of in ancestors(self.vocabulary, outcome.name):
            options = (f"`{outcome.name}{sign}{value.name}`" for sign in "_*")
            raise self.error(f"write {' or '.join(options)} for `{word.text}`", word)

    def _refuse_call(self, term: Term, first: Token) -> None:
        """`e(X)` and `Q(x, a)` are no products: they were defined in prose, which is not read."""
        if not isinstance(term, Symbol) or self.token.kind != "(" or self.token.gap:
            return
        if term.name in self.vocabulary.parameters:
            return
        start = self.position
        inside, last = read_group(self), self.previous()
        self.move_to(start)
        if not any(token.kind in ("+", "-", "*", "/", "(", "[", "fraction") for token in inside):
            message = (
                f"`{self.typed(first, last)}` is not defined; define it with `let` or `where`, or "
                "write `*` for a product"
            )
            raise self.error(message, first, last)

    def _accented(self) -> Term:
        if self.defined and (term := read_defined(self)):
            return term
        is_compared = self.previous().kind == "="
        accent = self.advance()
        if self.token.kind == "{":
            self._drop_braces()
        first = self.token
        if accent.kind == "bar" and first.kind == "number":
            return self._constant_history(is_compared, accent)
        is_hat = accent.kind == "hat"
        term = (
            references.read_reference(self, "" if is_hat else accent.kind)
            if first.kind in NAMES
            else None
        )
        if is_hat and term is not None and not (isinstance(term, Symbol) and term.of is None):
            return as_forced(self, as_slots(self, term, first), accent)
        if is_hat:
            message = "a hat is read only on a value that is set; an estimate cannot be checked"
            raise self.error(message, accent, first)
        if term is None:
            raise unknown(self, first.text, first)
        return term

    def _constant_history(self, is_compared: bool, accent: Token) -> Term:
        """A barred 1 is 1 at every time."""
        number = read_number(self)
        treated = self.treatment or self.vocabulary.exposures
        if not is_compared and not treated:
            message = (
                f"`{self.since(accent)}` does not say which variables are set; give `treatment`"
            )
            raise self.error(message, accent, self.previous())
        return number if is_compared else Listed((number,) * len(treated))
