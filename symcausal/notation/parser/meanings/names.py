"""What a word means in a model: a variable, one of its values, or a parameter."""

from symcausal.errors import InputError, unknown_name
from symcausal.notation.parser.cursor import Cursor, shape
from symcausal.notation.source.spellings import BRACKETS, GREEK, GREEK_LETTERS, NAMED_ASSUMPTIONS
from symcausal.notation.source.tokens import Token
from symcausal.terms.nodes import Symbol, Variable
from symcausal.terms.vocabulary import Vocabulary

MAX_NAME_TOKENS = 40
MAX_JOINED_LETTERS = 12
DIGITS = "0123456789"
NAMES = ("word", "name", "quoted", "text")
"""The kinds of token that may be a name."""

OPERANDS = (*NAMES, "number", "(")
Meaning = Variable | Symbol


def is_variable(vocabulary: Vocabulary, name: str) -> bool:
    return name in vocabulary.variables or name in vocabulary.noise


def exact(cursor: Cursor, name: str) -> Meaning | None:
    """The meaning of a name as it is spelt, at a cost that does not grow with the model."""
    vocabulary = cursor.vocabulary
    if name in vocabulary.variables or name in vocabulary.noise:
        return Variable(name)
    if name in vocabulary.parameters:
        return Symbol(name)
    for variable in (name.upper(), name.capitalize(), name[:-2] + name[-2:].upper()):
        if is_variable(vocabulary, variable) and variable.lower() == name:
            return Symbol(name, variable)
    return None


def loose(cursor: Cursor, name: str) -> Meaning | None:
    """The meaning of a name in any spelling: `U_1` for `U1`, `β` for `beta`, `bp` for `Bp`."""
    found = exact(cursor, name)
    if found or (len(name) == 1 and name.isascii()):
        return found
    vocabulary = cursor.vocabulary
    if cursor.folded is None:
        variables = [*vocabulary.variables, *vocabulary.noise]
        cursor.folded = {_folded(each.lower()): each for each in reversed(variables)}
        cursor.folded |= {_folded(each): each for each in (*vocabulary.parameters, *variables)}
    model_name = cursor.folded.get(_folded(name))
    if model_name is None:
        return None
    if _folded(model_name) == _folded(name):
        return exact(cursor, model_name)
    return vocabulary.value_of(model_name)


def _folded(name: str) -> str:
    if not name.isascii():
        from unicodedata import normalize

        name = spelt_out(normalize("NFKC", name))
    name = name.replace("_", "")
    return name[3:] if name.startswith("var") and name.rstrip(DIGITS) in GREEK else name


def spelt_out(name: str) -> str:
    return name if name.isascii() else "".join(GREEK_LETTERS.get(each, each) for each in name)


def is_own_value(cursor: Cursor, variable: str) -> bool:
    """Whether a variable, such as `smoking`, has no separate name for its value."""
    return cursor.vocabulary.value_of(variable).name == variable


def meaning(cursor: Cursor, name: str) -> Meaning | None:
    """A name of the model; a further value such as `h0` or `xbar`; or a letter of the user's."""
    if found := loose(cursor, name):
        return found
    stem = name.rstrip(DIGITS)
    if stem == name:
        stem = name.removesuffix("bar").removesuffix("tilde").removesuffix("star")
    base = exact(cursor, stem) if stem != name else None
    if isinstance(base, Symbol) and base.of:
        return Symbol(name, base.of)
    if isinstance(base, Variable) and stem[-1] not in DIGITS and is_own_value(cursor, stem):
        return Symbol(name, stem) if len(stem) == 1 or name[-1] not in DIGITS else None
    if spelt_out(stem) in GREEK or (len(stem) == 1 and stem.islower()):
        return Symbol(spelt_out(name))
    return None


def join_underscores(cursor: Cursor) -> None:
    """Make one token of `blood_pressure` or `U_X`, where the model has that name."""
    if cursor.peek().kind != "_" or cursor.token.kind != "word":
        return
    run = [cursor.token]
    for token in cursor.tokens[cursor.position + 1 : cursor.position + MAX_NAME_TOKENS]:
        if (
            token.gap
            or token.kind in (*BRACKETS, "stop")
            or not token.text.replace("_", "a").isalnum()
        ):
            break
        run.append(token)
    look_up = exact if exact(cursor, run[0].text) else loose
    while len(run) > 1:
        name = "".join(token.text for token in run)
        if look_up(cursor, name) and (run[-1].kind != "_" or exact(cursor, name)):
            cursor.replace(len(run), [Token("word", name, run[0].start, run[-1].end, run[0].gap)])
            return
        run.pop()


def join_decorated(cursor: Cursor) -> None:
    """Make one token of `W^*` or `\\tilde{V}`, where the model has that name."""
    ahead = cursor.tokens[cursor.position : cursor.position + MAX_NAME_TOKENS]
    unit: list[Token] = []
    if [token.text for token in ahead[1:3]] == ["_", "i"]:
        ahead, unit = [ahead[0], *ahead[3:]], ahead[1:3]
    for wanted, name in cursor.decorated:
        for end in range(1, len(ahead)):
            run = ahead[:end]
            kinds = [token.kind for token in run]
            is_product = run[-1].text == "*" and "^" not in kinds and ahead[end].kind in OPERANDS
            is_whole = kinds.count("{") == kinds.count("}") and not is_product
            if is_whole and [s for token in run if (s := shape(token))] == wanted:
                if run[0].kind == "word" and run[1:] and run[1].kind in ("word", "number"):
                    break
                joined = Token("name", name, run[0].start, run[-1].end, run[0].gap)
                cursor.replace(end + len(unit), [joined, *unit])
                return


def split_word(cursor: Cursor) -> bool:
    """Part the letters of `ZY`, `xm` or `yP(...)`, if each is a name and none comes twice."""
    token = cursor.token
    word = token.text
    if token.kind != "word" or token.font or len(word) > MAX_JOINED_LETTERS:
        return False
    pieces: list[str] = []
    for letter in word:
        if letter in DIGITS and pieces:
            pieces[-1] += letter
        else:
            pieces.append(letter)
    operator = pieces[-1] in ("P", "E", "I", "p", "f") and cursor.peek().kind in BRACKETS
    used = []
    for piece in pieces[:-1] if operator else pieces:
        found = meaning(cursor, piece)
        if isinstance(found, Symbol) and (found.of or piece in cursor.vocabulary.parameters):
            used.append(found.of or piece)
        elif isinstance(found, Variable) or cursor.defines(piece) or not piece.isascii():
            used.append(piece)
        elif piece != "i" or piece is not pieces[-1] or cursor.peek().kind != "stop":
            return False
    if len(pieces) < 2 or len(set(used)) < len(used):
        return False
    cursor.note(f"`{word}` is read as `{' '.join(pieces)}`")
    cursor.replace(1, parted(token, pieces))
    return True


def parted(token: Token, pieces: list[str]) -> list[Token]:
    kinds = ["number" if piece.isdecimal() else "word" for piece in pieces]
    gaps = [token.gap, *[0] * (len(pieces) - 1)]
    return [
        Token(kind, piece, token.start, token.end, gap)
        for kind, piece, gap in zip(kinds, pieces, gaps, strict=True)
    ]


def unknown(cursor: Cursor, name: str, token: Token) -> InputError:
    if advice := NAMED_ASSUMPTIONS.get(name.lower()):
        return cursor.error(f"`{name}` is only the name of an assumption; {advice}", token)
    vocabulary = cursor.vocabulary
    names = [*vocabulary.variables, *vocabulary.noise, *vocabulary.parameters]
    return unknown_name("variable", name, names, cursor.place(token))


def remembered(cursor: Cursor, symbol: Symbol) -> Symbol:
    """One symbol for `x_1` and `x_{1}`: the one that was typed first."""
    known = cursor.symbols.setdefault(symbol.name.replace("_", ""), symbol)
    return known if known.of == symbol.of and not cursor.vocabulary.has(symbol.name) else symbol
