"""Using the page as a person does: by its labels."""

import json
import os
import subprocess
from pathlib import Path

from playwright.sync_api import expect

WAGES = Path(__file__).parents[2] / "examples" / "wages.csv"


class Visit:
    def __init__(self, browser, url):
        self.page = browser.new_page()
        self.page.goto(url)

    def section(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def menu(self, name):
        return self.page.get_by_role("combobox", name=name, exact=True)

    def choose(self, path):
        self.page.get_by_label("Drop a file here").set_input_files(path)

    def upload(self, path=WAGES):
        self.choose(path)
        expect(self.section("Data")).to_contain_text(f"{path.name}: ")

    @property
    def formula(self):
        return self.page.get_by_role("textbox", name="Formula")

    def fit(self, formula=None):
        """Gives the model's id, once its plots are drawn."""
        if formula:
            self.formula.fill(formula)
        self.press("Fit")
        expect(self.section("Model")).to_contain_text("Fitted.")
        expect(self.section("Curves").get_by_role("progressbar")).to_be_hidden()
        return self.menu("Model shown").input_value()

    def drawn(self, section):
        """The descriptions of a section's plots, once the browser has decoded them all."""
        images = self.section(section).get_by_role("img")
        expect(images.first).to_be_attached()
        expect(self.section(section).get_by_role("progressbar")).to_be_hidden()
        return images.evaluate_all("all => Promise.all(all.map(i => i.decode().then(() => i.alt)))")

    def copied(self, section):
        self.section(section).get_by_role("button", name="Copy curl").click()
        expect(self.section(section)).to_contain_text("Copied.")
        return self.page.evaluate("navigator.clipboard.readText()")

    def open_report(self):
        with self.page.context.expect_page() as opened:
            self.page.get_by_role("link", name="Open the report").click()
        return opened.value


def shell(command, folder, **variables):
    """Run a copied command; gives the JSON that it prints, if any."""
    environment = {"PATH": os.environ["PATH"], **variables}
    done = subprocess.run(
        ["sh", "-c", command], cwd=folder, env=environment, capture_output=True, check=True
    )
    return json.loads(done.stdout or "null")
