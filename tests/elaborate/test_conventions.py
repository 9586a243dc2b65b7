"""The table of conventions."""

from symcausal.elaborate import conventions


def test_each_row_of_conventions_names_a_reader():
    rows = (*conventions.WORDS, *conventions.SIGNS, conventions.DEFINED, conventions.NAME)
    for path in (*(row.reader for row in rows), *conventions.OPERATIONS.values()):
        assert callable(conventions.reader_named(path))
