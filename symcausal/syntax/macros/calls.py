"""One use of a macro: take its arguments, and put them into its body."""

from collections.abc import Iterator, Sequence

from symcausal.errors import InputError
from symcausal.syntax.macros.scopes import Macro, Parameter
from symcausal.syntax.macros.tokens import TexStream, TexToken, Tokens, tex


def read_arguments(
    stream: TexStream, use: TexToken, parameters: Sequence[Parameter]
) -> Iterator[Tokens]:
    for kind, texts in parameters:
        match kind:
            case "plain":
                yield stream.argument(use)
            case "optional":
                option = stream.option(use)
                yield tex(texts[0], _inside(use, use)) if option is None else _unbraced(option)
            case "star":
                yield tex(rf"\Boolean{stream.take('*')}", _inside(use, use))
            case "until":
                stream.skip_spaces()
                yield _unbraced(stream.until(list(texts), use, None))
            case "size":
                stream.take("*")
                stream.option(use)
            case "literal":
                if not all(stream.take(text) for text in texts if text):
                    raise InputError(f"`{use.text}` needs `{''.join(texts)}` next", use.place)


def replacement(
    use: TexToken, last: TexToken, macro: Macro, arguments: Sequence[Tokens], *, keep_places: bool
) -> Iterator[TexToken]:
    """The body with the arguments in it, whose `last` token ends the use.

    An argument that is used twice keeps its instructions once.
    """
    here = _inside(use, last)
    unused = {f"#{number}": argument for number, argument in enumerate(arguments, 1)}
    used: dict[str, Tokens] = {}
    for token in macro.body:
        if token.text in unused:
            argument = unused.pop(token.text)
            used[token.text] = [each for each in argument if not each.is_instruction]
            yield from argument
        elif token.text in used:
            yield from used[token.text]
        elif token.text == "##":
            yield here.but("text", "#")
        elif keep_places and token.source.name:
            yield token._replace(within=here.within)
        elif token.kind != "comment":
            yield here.but(token.kind, token.text)


def with_parameters(tokens: Iterator[TexToken]) -> Iterator[TexToken]:
    """Join the `#` that was `##` to its number, for a definition within a definition."""
    sign = None
    for token in tokens:
        if sign and token.text[:1] in "#123456789":
            yield sign.but("parameter", "#" + token.text[0])
            yield from [token.but("text", token.text[1:])] * (len(token.text) > 1)
            sign = None
            continue
        yield from [sign] if sign else []
        sign = token if token.text == "#" else None
        yield from [] if sign else [token]
    yield from [sign] if sign else []


def _inside(use: TexToken, last: TexToken) -> TexToken:
    reach = max(use.reach, use.end, *((last.end, last.reach) if last.source is use.source else ()))
    within = use.within if use.text in use.within else use.within | {use.text}
    return use._replace(reach=reach, within=within)


def _unbraced(tokens: list[TexToken]) -> list[TexToken]:
    """TeX takes the braces off a delimited argument that is one group."""
    depth = 0
    for token in tokens[:-1]:
        depth += (token.text == "{") - (token.text == "}")
        if depth == 0:
            return tokens
    return tokens[1:-1] if depth else tokens
