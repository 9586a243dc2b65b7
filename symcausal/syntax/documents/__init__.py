"""A LaTeX, Markdown or Quarto document as a sequence of parts with places.

One walk serves every kind of file: each is turned into TeX's tokens
and run through the machine of `syntax.macros`. `marks` then counts the `symcausal:` comments in
the raw files, so that a comment which the walk did not meet cannot go unnoticed.
"""
