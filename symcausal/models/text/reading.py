"""Read a model's statements: equations, distributions, covariances and declared values."""

import ast
import re
import warnings
from typing import NamedTuple

from symcausal.errors import InputError, Place, TooLarge, unknown_name
from symcausal.models.structure.distributions import ARGUMENTS, Distribution, factorise
from symcausal.models.structure.equations import Equations, Parts
from symcausal.models.text.expressions import ExpressionReader
from symcausal.models.text.scanning import WORDS, Scan
from symcausal.terms.arithmetic import ONE, add
from symcausal.terms.nodes import Add, Call, Constant, Mul, Symbol, Term, Terms, Value, Variable

MAX_CHARACTERS = 5_000_000

_HEAD = re.compile(
    r" *+(?:(?P<names>[A-Za-z_]\w*+(?: *+, *+[A-Za-z_]\w*+)*+) *+(?P<sign>~|:?=(?!=)|<-|\bin\b)"
    r"|(?i:cov) *+[(\[] *+(?P<pair>\w++ *+, *+\w++) *+[)\]] *+=)"
)
_GLUED = re.compile(r"([a-zα-ω]\d*)([A-Z]\w*)")
_FAMILIES = {name.lower(): name for name in ARGUMENTS} | {"bern": "Bernoulli", "unif": "Uniform"}


class _Statement(NamedTuple):
    sign: str
    names: list[str]
    head: tuple[int, int]
    start: int
    right: str


class Read(NamedTuple):
    parts: Parts
    inputs: dict[str, tuple[str, ...]]
    parameters: tuple[str, ...]
    carets: list[tuple[Call, Place]]
    """Each `^` that was read as xor."""


def read_equations(text: str) -> Read:
    if len(text) > MAX_CHARACTERS:
        raise TooLarge(f"the model is longer than the limit of {MAX_CHARACTERS:,} characters")
    with warnings.catch_warnings(action="ignore"):  # Python's own advice on `1if` and the like
        return _Reader(Scan(text)).read()


def read_expression(text: str, model: Equations) -> Term:
    """One expression in the names of a model."""
    scan = Scan(text)
    reader = ExpressionReader(scan, {*model.equations, *model.noise})
    with warnings.catch_warnings(action="ignore"):
        return reader.term(reader.parse(0, scan.text.replace("\n", " ")))


def _sum_of(masses: Terms) -> Term | None:
    """Where there are symbols among them, which may cancel."""
    if all(type(mass) is Constant for mass in masses):
        return None
    from symcausal.models.polynomials.reduction import reduced

    try:
        return reduced(add(masses))
    except ZeroDivisionError:
        raise InputError("a probability divides by zero") from None


class _Reader:
    def __init__(self, scan: Scan) -> None:
        self.scan = scan
        self.statements = [self._statement(*found) for found in scan.statements()]
        self.signs: dict[str, str] = {}
        for statement in self.statements:
            for name in statement.names if statement.sign in "=~" else ():
                if name in self.signs:
                    raise self._error(f"`{name}` is defined twice", statement)
                self.signs[name] = statement.sign
        self.reader = ExpressionReader(scan, self.signs)
        self.parts = Parts({}, {}, {}, {})
        self.inputs: dict[str, tuple[str, ...]] = {}

    def read(self) -> Read:
        laws: dict[str, Distribution] = {}
        for statement in self.statements:
            if statement.sign == "=":
                self._equation(statement, self._parsed(statement))
            elif statement.sign == "~":
                if statement.right not in laws:
                    laws[statement.right] = self._distribution(self._parsed(statement))
                for name in statement.names:
                    self.parts.noise[name] = laws[statement.right]
            elif statement.sign == "in":
                self._values(statement, self._parsed(statement))
        if not self.parts.equations:
            raise InputError("the model has no equation; write one as `Y = b*X + U_Y`")
        for term in self.reader.names.values():
            if type(term) is Variable and term.name not in self.signs:
                self.parts.noise[term.name] = None
        for statement in self.statements:
            if statement.sign == "Cov":
                self._covariance(statement, self._parsed(statement))
        factorise(self.parts.noise, self.parts.covariances)
        names = self.reader.names.values()
        parameters = tuple(dict.fromkeys(term.name for term in names if type(term) is Symbol))
        return Read(self.parts, self.inputs, parameters, self.reader.carets)

    def _statement(self, start: int, text: str) -> _Statement:
        if (head := _HEAD.match(text)) is None:
            place = self.scan.place(start + len(text) - len(text.lstrip()), start + len(text))
            raise InputError(
                "expected an equation `Y = ...`, noise `U ~ ...`, `Cov(U1, U2) = ...` or values "
                "`X in {...}`; a name with a space goes in backticks, and a comment after `#`",
                place,
            )
        words = (head["names"] or head["pair"]).replace(" ", "").split(",")
        sign = "Cov" if head["pair"] else head["sign"] if head["sign"] in ("~", "in") else "="
        left, right = head.span("pair" if head["pair"] else "names")
        names = [self.scan.name(word) for word in words]
        end = head.end()
        statement = _Statement(sign, names, (start + left, start + right), start + end, text[end:])
        for word in words:
            if word in WORDS:
                raise self._error(f"as a name, the word `{word}` needs backticks", statement)
        if sign == "=" and len(words) > 1:
            raise self._error("an equation defines one variable", statement)
        return statement

    def _parsed(self, statement: _Statement) -> ast.expr:
        return self.reader.parse(statement.start, statement.right)

    def _place(self, statement: _Statement) -> Place:
        return self.scan.place(*statement.head)

    def _error(self, message: str, statement: _Statement) -> InputError:
        return InputError(message, self._place(statement))

    def _equation(self, statement: _Statement, node: ast.expr) -> None:
        name = statement.names[0]
        self.parts.equations[name] = term = self.reader.term(node)
        self.inputs[name] = tuple(self.reader.used)
        for summand in term.terms if type(term) is Add else (term,):
            self._require_star(summand, statement)

    def _require_star(self, summand: Term, statement: _Statement) -> None:
        """Copied from print, `Y = aX + U` would be a model in which `X` has no effect."""
        match summand:
            case Symbol(word) | Mul((Constant(), Symbol(word))) if found := _GLUED.fullmatch(word):
                slope, cause = found.groups()
                if self.signs.get(cause) == "=" and cause not in (
                    *statement.names,
                    *self.reader.used,
                ):
                    raise InputError(
                        f"a product needs `*`, as in `{slope}*{cause}`; if `{word}` is one "
                        f"parameter, call it `{slope}_{cause}`",
                        self.scan.place(statement.start, statement.start + len(statement.right)),
                    )

    def _fixed(self, node: ast.expr) -> Term:
        """A term that is the same for every unit."""
        term = self.reader.term(node)
        if type(term) is Constant and isinstance(term.value, str):
            raise InputError("expected a number or a parameter", self.reader.place(node))
        for name in self.reader.used:
            raise InputError(
                f"a distribution takes numbers and parameters, and `{name}` is neither. Give the "
                "variable an equation in noise of its own, such as `Y = U1 if X else U2`: "
                "counterfactuals depend on which equation it is",
                self.reader.place(node),
            )
        return term

    def _distribution(self, node: ast.expr) -> Distribution:
        if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Name):
            message = "expected a distribution, such as `Normal(0, 1)`; an equation takes `=`"
            raise InputError(message, self.reader.place(node))
        written = self.scan.name(node.func.id)
        if (family := _FAMILIES.get(written.lower())) is None:
            place = self.reader.place(node.func)
            if written == "N":
                raise InputError(
                    "write `Normal(mean, sd)`: `N` may mean a variance or an sd", place
                )
            error = unknown_name("distribution", written, ARGUMENTS, place, "the language")
            error.message += f" (it has {', '.join(ARGUMENTS)})"
            raise error
        if family == "Categorical":
            distribution = self._categorical(node)
        else:
            distribution = Distribution(
                family, tuple(map(self._fixed, self._ordered(family, node)))
            )
        if fault := distribution.fault():
            raise InputError(fault, self.reader.place(node))
        return distribution

    def _ordered(self, family: str, node: ast.Call) -> list[ast.expr]:
        wanted = ARGUMENTS[family]
        named = {keyword.arg: keyword.value for keyword in node.keywords}
        arguments = [*node.args, *(named[n] for n in wanted[len(node.args) :] if n in named)]
        if not len(arguments) == len(wanted) == len(node.args) + len(node.keywords):
            raise InputError(f"expected `{family}({', '.join(wanted)})`", self.reader.place(node))
        return arguments

    def _categorical(self, node: ast.Call) -> Distribution:
        masses = node.args
        labels: list[Value] = []
        if len(masses) == 1 and isinstance(masses[0], ast.Dict):
            labels = [self.reader.value(key or node) for key in masses[0].keys]
            masses = masses[0].values
        elif len(masses) == 1 and isinstance(masses[0], ast.List | ast.Tuple):
            masses = masses[0].elts
        if node.keywords or not masses or len(set(labels)) < len(labels):
            message = 'expected `Categorical(p0, p1, ...)` or `Categorical({"a": p, ...})`'
            raise InputError(f"{message}, with no value twice", self.reader.place(node))
        arguments = tuple(map(self._fixed, masses))
        if isinstance(whole := _sum_of(arguments), Constant) and whole != ONE:
            message = f"the probabilities must add up to 1, not to {whole.value}"
            raise InputError(message, self.reader.place(node))
        return Distribution("Categorical", arguments, tuple(labels or range(len(masses))))

    def _values(self, statement: _Statement, node: ast.expr) -> None:
        listed = node.elts if isinstance(node, ast.Set | ast.List | ast.Tuple) else []
        values = tuple(map(self.reader.value, listed))
        if not values or len(set(values)) < len(values):
            message = "expected values in braces, none twice, as in `X in {0, 1}`"
            raise InputError(message, self.reader.place(node))
        if isinstance(node, ast.List | ast.Tuple) and len(values) == 2:
            message = "this may be an interval; list the values in braces, as in `X in {0, 1}`"
            raise InputError(message, self.reader.place(node))
        for name in statement.names:
            if self.signs.get(name) != "=":
                variables = [each for each, sign in self.signs.items() if sign == "="]
                raise unknown_name("variable", name, variables, self._place(statement))
            if self.parts.values.setdefault(name, values) != values:
                raise self._error(f"the values of `{name}` are declared twice", statement)

    def _covariance(self, statement: _Statement, node: ast.expr) -> None:
        noise, covariances = self.parts.noise, self.parts.covariances
        for name in statement.names:
            if name not in noise:
                raise unknown_name("noise term", name, noise, self._place(statement))
            if (distribution := noise[name]) and distribution.family != "Normal":
                message = f"only normal noise may be correlated, and `{name}` is not normal"
                raise self._error(f"{message}; let the variables share a noise term", statement)
        first, second = sorted(statement.names)
        if first == second:
            raise self._error(f"give a variance through `{first} ~ Normal(mean, sd)`", statement)
        if (first, second) in covariances:
            raise self._error("this covariance is given twice", statement)
        covariances[first, second] = self._fixed(node)
