"""The normal form in which formulas are compared, and the rewrites that assumptions give."""
