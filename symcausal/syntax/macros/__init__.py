"""Users' TeX macros."""

from symcausal.syntax.macros.expansion import DEFINER, Expansion, Macro, Macros, define, expand

__all__ = ["DEFINER", "Expansion", "Macro", "Macros", "define", "expand"]
