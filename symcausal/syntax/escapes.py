"""The characters that LaTeX's text mode needs escaped."""

import re

_GREEK_WORDS = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma "
    "sigma tau upsilon phi chi psi omega varepsilon vartheta varphi "
    "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
GREEK = dict(zip("αβγδεζηθικλμνξπρςστυφχψωϵϑϕΓΔΘΛΞΠΣΥΦΨΩ", _GREEK_WORDS.split(), strict=True))
"""The Greek letters that LaTeX has a command for."""

# In LaTeX's default font encoding, `<`, `>`, `|` and `"` would come out as other characters.
ESCAPES = {
    **{character: "\\" + character for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{letter: f"$\\{word}$" for letter, word in GREEK.items()},
    "→": r"$\rightarrow$",
    "←": r"$\leftarrow$",
    "↔": r"$\leftrightarrow$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "−": "$-$",
}


def unescaped(latex: str) -> str:
    r"""The name or label that stands inside `\mathit`, `\textit` or `\text`."""
    plain = {escape: character for character, escape in ESCAPES.items()} | {"\\ ": " ", "{}": ""}
    code = "(?:10|[0-9A-F])?[0-9A-F]{4}"
    pattern = "|".join(map(re.escape, plain)) + rf"|\[U\+({code}(?: {code})*)\]"

    def characters(match: re.Match[str]) -> str:
        return "".join(chr(int(c, 16)) for c in match[1].split()) if match[1] else plain[match[0]]

    return re.sub(pattern, characters, latex)
