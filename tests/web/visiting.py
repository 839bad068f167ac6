"""An instructor at the page, who goes by what it says."""

import re
from pathlib import Path

LAPTOP = {"width": 1366, "height": 650}  # what a browser leaves of 768
SETTLED = "() => !document.querySelector('[data-working], [aria-busy=true], [data-go]')"
UNLABELLED = """() => [...document.querySelectorAll('input, select, textarea, progress, img')]
    .filter(one => one.type !== 'hidden')
    .filter(one => !(one.labels?.length || one.ariaLabel || one.hasAttribute('alt')))
    .map(one => one.outerHTML)"""
IDS = "() => [...document.querySelectorAll('[id]')].map(one => one.id)"
OVERHANG = "() => document.documentElement.scrollWidth - innerWidth"


class Visit:
    def __init__(self, page, address):
        self.page, self.mishaps = page, []
        page.set_default_timeout(120_000)
        page.on("dialog", lambda dialog: dialog.accept())
        page.on("pageerror", lambda error: self.mishaps.append(error))
        page.on("request", self._note_if_abroad)
        page.on("response", lambda got: got.status == 500 and self.mishaps.append(got.url))
        self.open(address)

    def _note_if_abroad(self, request):
        if not request.url.startswith("http://127.0.0.1:"):
            self.mishaps.append(request.url)

    def open(self, address):
        self.page.goto(address)
        self.settle()

    def settle(self):
        """Every state that a test reaches must fit the screen, be labelled, and name no flag."""
        page = self.page
        page.wait_for_load_state()
        page.wait_for_function(SETTLED)
        assert page.evaluate(UNLABELLED) == []
        assert len(ids := page.evaluate(IDS)) == len(set(ids))
        assert page.evaluate(OVERHANG) <= 0
        assert not re.search(r"(?<!\S)--[a-z]", self.text())

    def text(self, selector="main"):
        return self.page.inner_text(selector)

    def go(self, link):
        with self.page.expect_navigation():
            self.page.get_by_role("link", name=link).first.click()
        self.settle()

    def press(self, button, to=None):
        self.page.get_by_role("button", name=button).first.click()
        self._arrive(to)

    def drop(self, zone, *files, to=None):
        self.page.get_by_label(zone).set_input_files(list(files))
        self._arrive(to)

    def _arrive(self, ending):
        if ending:
            self.page.wait_for_url(f"**/{ending}")
        self.settle()

    def field(self, label):
        return self.page.get_by_label(re.compile(rf"^\s*{re.escape(label)}\s*($|,)")).first

    def type(self, label, text):
        self.field(label).fill(text)
        self.settle()

    def choose(self, label, option):
        self.field(label).select_option(label=option)
        self.settle()

    def box(self, label):
        start = re.compile(rf"^{re.escape(label)}\b")
        return self.page.get_by_role("checkbox", name=start).or_(
            self.page.get_by_role("radio", name=start)
        )

    def tick(self, label, ticked=True):
        self.box(label).first.set_checked(ticked)
        self.settle()

    def unfold(self, summary):
        self.page.locator("summary", has_text=summary).first.click()

    def error_at(self, label):
        """What a screen reader would read with the control."""
        described_by = self.field(label).get_attribute("aria-describedby").split()[-1]
        return self.text(f'[id="{described_by}"]').strip()

    def download(self, link, folder="downloads"):
        with self.page.expect_download() as started:
            self.page.get_by_role("link", name=link).first.click()
        started.value.save_as(path := Path(folder, started.value.suggested_filename))
        return path

    def coefficients(self):
        rows = self.page.locator("#fit tbody tr").all_inner_texts()
        cells = (row.replace("−", "-").split("\t") for row in rows)
        return {name: float(value) for name, value, *_ in cells}
