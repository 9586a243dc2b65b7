"""Names, pairs and values as they are typed after an option, in one way for every command."""

import re
from collections.abc import Collection, Iterable
from fractions import Fraction

from symcausal.errors import InputError
from symcausal.terms.nodes import Value
from symcausal.terms.vocabulary import as_value

_NUMBER = r"[+-]?(\d{1,99}/[1-9]\d{0,99}|\d{0,99}\.?\d{1,99}([eE][+-]?\d{1,3})?)"


def names(texts: Iterable[str], known: Collection[str] = ()) -> list[str]:
    """The names in `X,Z` or `{X, Z}`. One that is `known` is never taken apart."""
    return [
        name for text in texts for name in ([text] if text in known else map(_bare, parts(text)))
    ]


def parts(text: str) -> list[str]:
    """The items between commas, but for commas within quotes or brackets, as in `Y_{x,m}`."""
    text = text.strip()
    if text[:1] + text[-1:] in ("{}", "[]"):
        text = text[1:-1]
    found, depth = [""], 0
    for piece in re.findall(r'"[^"]*"|.', text):
        depth += (piece in "{(") - (piece in "})")
        if piece == "," and not depth:
            found.append("")
        else:
            found[-1] += piece
    return list(filter(None, map(str.strip, found)))


def pair(text: str, flag: str, example: str) -> tuple[str, str]:
    name, _, given = map(str.strip, text.partition("="))
    if not given:
        raise InputError(f"{flag} takes a name and a value, as in {example}, not {text!r}")
    return _bare(name), given


def assignments(texts: Iterable[str], flag: str, example: str) -> dict[str, Value]:
    """`x=1,y=0`. A comma parts two of them only if each has its own `=`."""
    found: dict[str, Value] = {}
    for text in texts:
        several = parts(text)
        for each in several if all("=" in part for part in several) else [text]:
            name, given = pair(each, flag, example)
            if re.fullmatch(r"[+−-]?\d+,\d+", given):
                raise InputError(f"{flag} {each}: give one number, with a point for its decimals")
            if found.setdefault(name, value(given)) != value(given):
                raise InputError(f"{flag} gives `{name}` two values")
    return found


def value(text: str) -> Value:
    number = text.replace("−", "-")
    return as_value(Fraction(number)) if re.fullmatch(_NUMBER, number) else text.strip("\"'")


def _bare(name: str) -> str:
    return name[1:-1] if name[:1] + name[1:][-1:] in ('""', "``") else name
