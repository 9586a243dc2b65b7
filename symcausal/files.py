"""Read users' text files, and write ours whole or not at all."""

import os
from pathlib import Path

from symcausal.errors import InputError, TooLarge

MAX_TEXT_BYTES = 20_000_000
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: str | os.PathLike[str], limit: int = MAX_TEXT_BYTES) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with no BOM and with Unix line ends."""
    from charset_normalizer import from_bytes

    try:
        with Path(path).open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", file=str(path)) from None
    if len(content) > limit:
        raise TooLarge(f"the file is larger than the limit of {limit:,} bytes", file=str(path))
    # Mathematics looks like noise to the detector, so no reading is turned down for its looks.
    match = from_bytes(content, cp_isolation=ENCODINGS, threshold=float("inf")).best()
    if match is None:
        raise InputError("the file is not text; save it as UTF-8", file=str(path))
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write beside the target and then rename, so that a failure never leaves half a file."""
    target = Path(path).resolve()
    draft = target.parent / f".{target.name}.{os.getpid()}.tmp"
    try:
        try:
            draft.write_text(text, encoding="utf-8")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write the file: {error.strerror}", file=str(path)) from None
