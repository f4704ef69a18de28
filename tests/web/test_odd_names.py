"""Names and levels stay text: in the page, in a formula, and in a shell."""

import csv

import numpy as np
from playwright.sync_api import expect

from tests.web.visit import shell

RESPONSE = "<img src=x onerror=alert(1)>"
NUMBERS = ["it's $(touch ran) `touch ran`", "__proto__", "TRUE", "a\\b & [c]=#%", "."]
CATEGORY = '"><b>价格</b>'
LEVELS = ["</option><script>alert(1)</script>", "'; touch ran; '"]
FILE = '<b>it\'s "a";b,c$(touch ran).csv'


def test_odd_names_stay_text(visit, server, api, tmp_path):
    random = np.random.default_rng(0)
    with (path := tmp_path / FILE).open("w", encoding="utf-8", newline="") as file:
        rows = [[*random.normal(size=6), LEVELS[row % 2]] for row in range(60)]
        csv.writer(file).writerows([[RESPONSE, *NUMBERS, CATEGORY], *rows])
    user = visit(server)
    user.upload(path)
    user.menu("Response").select_option(RESPONSE)
    user.menu(f"Term for {CATEGORY}").select_option("Factor")
    user.fit()
    for name in NUMBERS:
        user.menu(f"Term for {name}").select_option("Straight line")
    model = api.get(f"/models/{user.fit()}").json()
    names = [*NUMBERS, CATEGORY]
    assert [each["name"] for each in model["inputs"]] == names
    terms = user.page.get_by_role("group", name="Terms").get_by_role("rowheader")
    expect(terms).to_have_text(names)
    assert user.drawn("Curves") == [f"Plot of the term {name}" for name in names]
    expect(user.section("Predict").get_by_label(CATEGORY).get_by_role("option")).to_have_text(
        sorted(LEVELS)
    )
    user.press("Predict")
    expect(user.section("Predict")).to_contain_text(f"Predicted {RESPONSE}")
    user.press("Compare")
    assert len(user.drawn("Compare")) == 1
    expect(user.page.locator("main :is(b, script, [onerror])")).to_have_count(0)

    uploaded = shell(user.copied("Data"), tmp_path)
    assert uploaded["sha256"] == api.get(f"/datasets/{model['dataset']}").json()["sha256"]
    assert shell(user.copied("Model"), tmp_path)["spec"] == model["spec"]
    shell(user.copied("Curves"), tmp_path)
    assert "__proto__" in (tmp_path / "term-2.svg").read_text(encoding="utf-8")
    predicted = shell(user.copied("Predict"), tmp_path)["prediction"][0]
    expect(user.section("Predict")).to_contain_text(f"{predicted:.4g}")
    assert not (tmp_path / "ran").exists()

    report = user.open_report()
    expect(report.get_by_role("heading", level=1)).to_have_text(f"Model of {RESPONSE}")
    expect(report.locator("b, script, img")).to_have_count(0)
