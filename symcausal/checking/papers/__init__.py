"""From a LaTeX, Markdown or Quarto file to the steps that its `symcausal:` comments point to."""
