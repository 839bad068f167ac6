"""The verdict on the Check page agrees with the findings below it, in Chromium."""

import pytest

from tests.samples import ROOT

CASES = ROOT / "tests/audit/cases"


@pytest.mark.slow
def test_notes_are_not_headed_by_no_faults_found(visit):
    visit.go("Check a workbook")
    visit.drop("Drop a workbook", CASES / "log10_flipped.xlsx")
    text = visit.text()
    assert "opposite sign" in text and "only if you meant what the notes say" in text
    assert "No faults found" not in text
    visit.drop("Drop a workbook", CASES / "typed_weights.xlsx")
    assert "numbers are typed into the formulas" in visit.text()
