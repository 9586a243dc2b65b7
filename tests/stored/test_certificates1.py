"""Certificates of format 1, as users may have stored them. These files are never edited."""

from pathlib import Path

import pytest

import symcausal as sc

FOLDER = Path(__file__).parent / "certificates1"
EXPECTED = {
    "front_door": ("holds", ()),
    "named_parts": ("holds", ()),
    "ignorability": ("holds", ()),
    "range_as_evidence": ("holds", ()),
    "necessity": ("holds", ()),
    "bounds_by_strata": ("holds", ()),
    "bounds_with_free_values": ("holds", ()),
    "proved_step": ("holds", ()),
    "refuted_step": ("fails", ()),
    "bow": ("is not identifiable", ()),
    "closed_form": ("holds", ("closed form",)),
}


def test_each_file_is_listed():
    assert {path.stem for path in FOLDER.iterdir()} == {*EXPECTED}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_certificate_still_verifies(name):
    theorem = sc.verify(FOLDER / f"{name}.json")
    assert (theorem.claim, theorem.oracles) == EXPECTED[name]
