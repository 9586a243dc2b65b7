"""`verify`: have the kernel check a stored certificate."""

import json
import os
from typing import Any

from symcausal.errors import InputError, Place, SymcausalError, TooLarge
from symcausal.files import read_text
from symcausal.kernel.theorem import Theorem, verified

MAX_BYTES = 50_000_000


def verify(certificate: dict[str, Any] | str | os.PathLike[str]) -> Theorem:
    """The theorem that a certificate proves. Give it as a dict, or as the path of a JSON file.

    Print the theorem to see what it says, and look at its `oracles` for what it takes on trust.
    Raises `InputError` if the certificate proves nothing.
    """
    if isinstance(certificate, str) and certificate.lstrip().startswith("{"):
        raise InputError("`verify` takes a dict or the path of a file; give JSON to `json.loads`")
    if not isinstance(certificate, str | os.PathLike):
        return verified(certificate)
    first, *others = verify_file(certificate)
    if others:
        raise InputError(
            f"this file holds {len(others) + 1} certificates; give `verify` one item of its list",
            file=os.fspath(certificate),
        )
    return first


def verify_file(path: str | os.PathLike[str]) -> list[Theorem]:
    """The theorem of each certificate in a file, which holds one or a list of them."""
    try:
        found = _parsed(read_text(path, MAX_BYTES))
        if found == []:
            raise InputError("the file lists no certificates")
        if not isinstance(found, list):
            return [verified(found)]
        theorems: list[Theorem] = []
        for number, each in enumerate(found, 1):
            try:
                theorems.append(verified(each))
            except SymcausalError as error:
                raise type(error)(f"item {number}: {error.message}") from None
        return theorems
    except SymcausalError as error:
        error.file = os.fspath(path)
        raise


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        is_cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the file is cut short" if is_cut else f"this is not JSON: {error.msg.lower()}"
        raise InputError(cause, Place(text, error.pos, error.pos + 1)) from None
    except RecursionError:
        raise TooLarge("the file is nested too deeply to be a certificate") from None
    except SymcausalError:
        raise
    except ValueError:
        raise TooLarge("the file holds a number with too many digits") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise InputError("an object in the file has one key twice, and so two readings")
    return found
