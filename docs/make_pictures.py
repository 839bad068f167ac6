"""Remakes the pictures of the sheets, for the manual and the page, from the built-in lessons.

It needs LibreOffice and Poppler: python docs/make_pictures.py
"""

import re
import subprocess
import tempfile
from pathlib import Path

import xlbuild
from xlbuild.lesson.wording import built_in_wording
from xlbuild.sheets.catalogue import KINDS

PICTURES = Path(__file__).parent.parent / "xlbuild" / "web" / "static" / "pictures"
ONE_NUMBER = "playground,likelihood,mle,irls,linear,ols1,ols2,ols3"
BUILDS = [
    ("penguins", {"predictors": "bill_depth_mm", "sheets": ONE_NUMBER}),
    ("penguins", {"predictors": "bill_depth_mm"}),
    ("carlberg", {"sheets": "confounding,predict,classify"}),
    *((lesson, {}) for lesson in ("marketing", "medicine", "beyond", "species", "calculator")),
]
FIRST_SCREEN = ["-r", "120", "-x", "40", "-y", "52", "-W", "1240", "-H", "504"]


def main() -> None:
    """Each kind is drawn from the first of the builds that has it."""
    PICTURES.mkdir(exist_ok=True)
    wanted = {built_in_wording()[kind]["tab"]: kind for kind in KINDS}
    wanted[built_in_wording()["calculator"]["chart_tab"]] = "calculator"
    for lesson, options in BUILDS:
        with tempfile.TemporaryDirectory() as folder:
            key = xlbuild.build(lesson, output=folder, **options).key
            convert = ["soffice", "--headless", "--convert-to", "pdf", "--outdir", folder, key]
            subprocess.run(convert, check=True, capture_output=True)
            pdf = key.with_suffix(".pdf")
            pages = subprocess.check_output(["pdftotext", "-layout", pdf, "-"], text=True)
            for number, text in enumerate(pages.split("\f"), 1):
                footer = re.search(r"^(\S.*?) +\d+ ?/ ?\d+$", text, re.MULTILINE)
                if footer and (kind := wanted.pop(footer[1], None)):
                    page = ["-f", str(number), "-l", str(number), *FIRST_SCREEN]
                    draw = ["pdftoppm", "-png", "-singlefile", *page, pdf, PICTURES / kind]
                    subprocess.run(draw, check=True)
    assert not wanted, f"No build has {list(wanted)}."


if __name__ == "__main__":
    main()
