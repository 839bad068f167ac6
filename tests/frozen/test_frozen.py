"""Work stored by each released format. These verdicts and scores must never change."""

import json
from pathlib import Path

import pytest

from tests.frozen.results import collect_results

FORMAT_1 = Path(__file__).parent / "format1"  # frozen at e1f7313
FORMAT_2 = Path(__file__).parent / "format2"  # frozen at dba4b64


@pytest.mark.parametrize("directory", [FORMAT_1, FORMAT_2], ids=lambda path: path.name)
def test_every_verdict_and_score_is_as_it_was(directory):
    expected = json.loads((directory / "results.json").read_bytes())
    assert collect_results(directory, Path("copy")) == expected
