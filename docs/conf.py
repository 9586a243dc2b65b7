"""Sphinx's settings for the manual: `python run.py docs`."""

project = "symcausal"
author = copyright = "The symcausal maintainers"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx_click"]
myst_enable_extensions = ["amsmath", "dollarmath"]
myst_fence_as_directive = ["math"]
myst_heading_anchors = 3
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    "inherited-members": "BaseException, tuple, Mapping",
    # What the packages share among themselves, and users need not know.
    "exclude-members": "binary, domains, from_parts, full, inputs, is_labelled, labelled, labels, "
    "labels_for, drawn, diagram, loops, parts, remarks, structure, vocabulary, with_variables",
}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
default_role = "code"
html_theme = "furo"
html_title = "symcausal"
