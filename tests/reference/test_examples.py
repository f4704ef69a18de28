import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"

pytestmark = pytest.mark.filterwarnings("ignore::gamserve_client.ServiceWarning")


@pytest.fixture
def run_example(server, monkeypatch, capsys):
    def run(script):
        monkeypatch.syspath_prepend(EXAMPLES)
        monkeypatch.setenv("GAMSERVE_URL", server.url)
        runpy.run_path(str(EXAMPLES / script), run_name="__main__")
        return capsys.readouterr().out

    return run


def columns_of(output, title):
    """The numbers of a printed table, without the column that labels its rows."""
    lines = output.partition(title)[2].partition("\n\n")[0].splitlines()[2:]
    rows = [map(float, line.split()[1:]) for line in lines]
    return [list(column) for column in zip(*rows, strict=True)]


def test_wage_example_fits_both_models_and_reports_separation(run_example):
    output = run_example("wage.py")
    assert "R-squared 0.29" in output
    assert "Warning (separation)" in output
    assert "Chances of earning over 250" in output


def test_boston_example_finds_that_splines_beat_the_linear_model(run_example):
    output = run_example("boston.py")
    rows = [line.split() for line in output.partition("On the test set")[2].splitlines()]
    r_squared = {row[0]: float(row[2]) for row in rows if row[:1] in (["linear"], ["splines"])}
    assert 0.6 < r_squared["linear"] < r_squared["splines"]
    assert "along lstat" in output


def test_textbook_example_prints_the_figures_of_the_book(run_example):
    cells = run_example("textbook.py").split()
    quartic, anova, steps, additive = "-184.2", "143.6", "24.05", "3689771"
    assert {quartic, anova, steps, additive} <= set(cells)
    assert "tensor" in cells


def test_insurance_example_heeds_the_overdispersion_and_recovers_the_relativities(run_example):
    output = run_example("insurance.py")
    assert output.count("Warning (overdispersed)") == 1
    ratios, _, _, truths = columns_of(output, "Relativities by claim_free")
    assert ratios == sorted(ratios, reverse=True)
    assert ratios == pytest.approx(truths, rel=0.1)


def test_demand_example_heeds_the_autocorrelation_and_covers_the_next_day(run_example):
    output = run_example("demand.py")
    assert output.count("Warning (autocorrelated)") == 1
    _, (independent, ar1), _ = columns_of(output, "Each sixth")
    assert ar1 < independent
    demand, _, lower, upper = columns_of(output, "The next day")
    assert all(a < seen < b for a, seen, b in zip(lower, demand, upper, strict=True))
