r"""Users' TeX macros, with the meanings that TeX would give them.

A definition lasts until its group ends, unless it is global, and one in a false branch is never
made. Where we cannot tell which of two definitions holds, the macro is in doubt, and using it is
an error.

>>> text = r"\def\w{a}{\def\w{b}\w}\w"
>>> expand(text, 0, len(text), {}).text
'{b}a'
"""

from symcausal.syntax.macros.expansion import Expansion, expand
from symcausal.syntax.macros.scopes import Macro, Macros

__all__ = ["Expansion", "Macro", "Macros", "expand"]
