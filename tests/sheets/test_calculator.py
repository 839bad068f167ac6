"""Tables pasted into the calculator and recalculated by LibreOffice, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import mannwhitneyu

import xlbuild
from tests.books import Book, editing
from tests.live.office import OFFICE
from tests.programs import disagreements, libreoffice, recalculated, validation_errors
from tests.typing_in import type_into
from xlbuild.errors import XlbuildError

STATUSES = {
    "Data": "data.status",
    "Results": "irls.status2",
    "Chart": "chart.status",
    "Classify": "classify.status",
    "Predict": "predict.status",
    "Steps": "irls.status",
    "Checks": "data.status2",
}
FIGURES = {
    "Results": ("irls.estimate", "irls.se", "irls.ratio", "irls.aic", "irls.spread_ratio"),
    "Chart": ("chart.b1",),
    "Classify": ("classify.auc", "classify.accuracy", "classify.called_event"),
    "Predict": ("predict.probability", "predict.probability_low", "predict.taken"),
}


def wide_table():
    random, rows = np.random.default_rng(1), 1000
    table = pd.DataFrame(
        {
            "Year": random.integers(1995, 2025, rows),
            "Income ($)": random.lognormal(11, 0.6, rows).round(),
            "Dose (g)": random.uniform(1e-6, 9e-6, rows),
            "Sex": random.choice(["male", "female"], rows),
            "Insured": random.random(rows) < 0.4,
            "Age": random.integers(18, 90, rows),
            "Smoker": random.integers(0, 2, rows),
            "Balance": random.normal(-5e8, 2e8, rows),
        }
    )
    logit = 0.06 * (table.Year - 2010) - 1e-5 * table["Income ($)"] + 2e5 * table["Dose (g)"]
    logit += 0.7 * (table.Sex == "male") - 0.5 * table.Insured - 0.8
    outcome = np.where(random.random(rows) < 1 / (1 + np.exp(-logit)), "Yes", "No")
    return pd.concat([pd.Series(outcome, name="Admitted"), table], axis=1)


def small_table(**columns):
    random, rows = np.random.default_rng(2), 40
    size = random.normal(50, 10, rows).round(1)
    sold = random.random(rows) < 1 / (1 + np.exp((50 - size) / 10))
    table = {"Sold": sold * 1, "Size": size, "Zone": random.choice(["east", "west"], rows)}
    return pd.DataFrame(table).assign(**columns)


def changed(table, *cells):
    table = table.astype(object)
    for row, column, value in cells:
        table.loc[row, column] = value
    return table


def rows_of(table):
    return [list(table.columns), *table.astype(object).values.tolist()]


WIDE, SMALL = wide_table(), small_table()
WORDS = small_table(Sold=np.where(SMALL.Sold, "sold", "kept"))
UNTIDY = changed(SMALL, (3, "Size", None), (7, "Sold", None), (9, "Zone", " "))
UNTIDY.loc[20] = None
UNTIDY.loc[25:, "Zone"] = [f" {zone.upper()} " for zone in UNTIDY.Zone[25:]]
TINY = pd.DataFrame({"Won": [True, False, True, False, False, True], "Bid": [5, 4, 3, 2, 1, 6]})
NOISE = np.random.default_rng(3).normal(0, 10, len(SMALL)).round(1)
NEW_CASE = [2020, 50_000, 2e-6, "MALE", True, 40, 1, -4e8]

# The rows to paste, and what to type elsewhere.
PASTES = {
    "wide": (rows_of(WIDE), {"chart.pick": "Income ($)", "predict.entry": NEW_CASE}),
    "small": (rows_of(SMALL), {"chart.pick": "zone", "classify.cutoff": 0.3}),
    "sorted": (rows_of(SMALL.sort_values(["Zone", "Size"], ascending=False)), {}),
    "untidy": (rows_of(UNTIDY), {}),
    "picked": (rows_of(WORDS), {"irls.event": "Kept"}),
    "picked_0": (rows_of(SMALL), {"irls.event": 0}),
    "tiny": (rows_of(TINY) + [[None, None]] * 6, {}),
    "gap": ([[y, None, *rest] for y, *rest in rows_of(SMALL)], {}),
    "no_event": (rows_of(WORDS), {}),
    "old_event": (rows_of(SMALL), {"irls.event": "yes"}),
    "example_rows": (rows_of(TINY), {}),
    "example_header": ([["Passed", "Hours (simulated)"], *rows_of(SMALL.iloc[:, :2])[1:]], {}),
    "cleared": ([[None, None]] * 13, {}),
    "no_header": (rows_of(SMALL)[1:], {}),
    "no_header_text": (rows_of(WORDS[["Sold", "Zone"]])[1:], {}),
    "no_heading": (rows_of(SMALL.rename(columns={"Zone": ""})), {}),
    "same_heading": (rows_of(SMALL.rename(columns={"Zone": "size"})), {}),
    "three_texts": (rows_of(changed(SMALL, (30, "Zone", "north"))), {}),
    "three_outcomes": (rows_of(changed(SMALL, (30, "Sold", 2))), {}),
    "stray_word": (rows_of(changed(SMALL, (4, "Size", "big"))), {}),
    "marked": (rows_of(changed(SMALL, (4, "Size", "n/a"), (8, "Zone", " NA"))), {}),
    "trillions": (rows_of(small_table(Size=SMALL.Size * 1e11).iloc[:, :2]), {}),
    "level": ([["y", "x"], *([row % 2, row // 2 % 2] for row in range(40))], {}),
    "text_zero": (rows_of(changed(SMALL, (4, "Sold", "0"))), {}),
    "error": (rows_of(changed(SMALL, (4, "Size", "#N/A"))), {}),
    "one_outcome": (rows_of(small_table(Sold=1)), {}),
    "too_few": (rows_of(SMALL[:4].assign(Sold=[0, 1, 1, 0])) + [[None, None]] * 8, {}),
    "constant": (rows_of(small_table(Tax=0.1)), {}),
    "one_text": (rows_of(small_table(Zone="east")), {}),
    "collinear": (rows_of(small_table(Feet=SMALL.Size * 10.76 + 3)), {}),
    "separated": (rows_of(small_table(Sold=(SMALL.Size > 50) * 1)), {}),
    "together": (rows_of(small_table(Sold=(SMALL.Size + NOISE > 50) * 1, Noise=NOISE)), {}),
    "quasi": (rows_of(small_table(Twin=SMALL.Size + SMALL.Sold * (NOISE > 5))), {}),
    "ninth": (rows_of(WIDE[:50].assign(Ninth=np.arange(50))), {}),
    "row_1001": (rows_of(pd.concat([WIDE, WIDE[:1]]).iloc[:, :2]), {}),
    "old_predictor": (rows_of(SMALL), {"chart.pick": "Year"}),
    "old_number": (rows_of(SMALL), {"predict.entry": [50, 3, *[None] * 6]}),
    "old_word": (rows_of(SMALL), {"predict.entry": ["male", *[None] * 7]}),
    "old_column": (rows_of(small_table(Old=[*NOISE[:30], *[None] * 10])), {}),
    "far_case": (rows_of(SMALL), {"predict.entry": [2020, *[None] * 7]}),
}
REFUSALS = {
    "no_event": "Which is the event",
    "old_event": "The event picked on the sheet Results is neither",
    "example_rows": "Row 17 of the sheet Data is left over from the example",
    "example_header": "still the example's",
    "cleared": "Paste a table in cell A5",
    "no_header": "Cell A5 on the sheet Data needs the column's name",
    "no_header_text": "Cell A5 on the sheet Data needs the column's name",
    "no_heading": "Cell C5 on the sheet Data needs the column's name",
    "same_heading": "Two columns of the sheet Data are called Size",
    "three_texts": "Zone has a third text value in cell C36",
    "three_outcomes": "Sold, has a third value in cell A36",
    "stray_word": "Size mixes numbers and text: see cell B10",
    "text_zero": "Sold mixes numbers and text: see cell A10",
    "error": "Cell B10 on the sheet Data holds an error",
    "one_outcome": "Sold, has only one value",
    "too_few": "Too few complete rows",
    "constant": "Tax has the same value",
    "one_text": "Zone has the same value",
    "collinear": "Size follows from other predictors",
    "separated": "Size separates the outcome",
    "together": "together separate the outcome",
    "quasi": "together separate the outcome",
    "ninth": "more than 8 predictors",
    "row_1001": "more than 1,000 rows. Clear everything below row 1005",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return xlbuild.build("calculator", output=tmp_path_factory.mktemp("built")).student


@pytest.fixture(scope="module")
def pasted(built, tmp_path_factory):
    """Gives the path of the calculator after a paste, as LibreOffice saves it."""
    folder, book = tmp_path_factory.mktemp("pasted"), Book(built)

    def paste(name):
        rows, typed = PASTES[name]
        saved, edited = folder / "saved" / f"{name}.xlsx", folder / f"{name}.xlsx"
        if not saved.exists():
            corner = book.cells("data.corner")[0]
            edits = {
                corner.offset(down, across): value
                for down, row in enumerate(rows)
                for across, value in enumerate(row)
            }
            for field, values in typed.items():
                each = values if isinstance(values, list) else [values]
                edits |= dict(zip(book.cells(field), each, strict=True))
            type_into(built, edited, edits)
            libreoffice([edited], saved.parent)
        return saved

    return paste


def read(path):
    book = Book(path)
    cells = (cell for sheet in book.workbook for row in sheet.iter_rows() for cell in row)
    errors = [f"{cell.parent.title}!{cell.coordinate}" for cell in cells if cell.data_type == "e"]
    assert errors in ([], ["Data!B10"])  # one paste brings its own
    return book


def statsmodels_fit(table):
    numbers = table.replace({"Yes": 1, "No": 0, "male": 1, "female": 0, "west": 1, "east": 0})
    numbers = numbers.astype(float)
    # Columns of very different sizes would defeat statsmodels' own matrix inverse.
    x = sm.add_constant(numbers.iloc[:, 1:])
    sizes = x.abs().max()
    return sm.Logit(numbers.iloc[:, 0], x / sizes).fit(disp=0, tol=1e-12), x, sizes.to_numpy()


def filled(values):
    return [value for value in values if value not in (None, "")]


def near(expected):
    return pytest.approx(expected, rel=1e-6, abs=0)


def assert_withheld(book, tabs, cause):
    for tab, status in STATUSES.items():
        assert book[status].startswith("►" if tab in tabs else "✔")
        assert tab not in tabs or cause in book[status]
    for name in (name for tab in tabs for name in FIGURES.get(tab, ())):
        assert {cell.value for cell in book.cells(name)} <= {"–", "", None}, name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "table", "event", "cutoff"),
    [
        ("wide", WIDE, "Admitted = Yes", 0.5),
        ("small", SMALL, "Sold = 1", 0.3),
        ("sorted", SMALL, "Sold = 1", 0.5),
        ("untidy", SMALL.drop([3, 7, 9, 20]), "Sold = 1", 0.5),
        ("picked", small_table(Sold=1 - SMALL.Sold), "Sold = kept", 0.5),
        ("picked_0", small_table(Sold=1 - SMALL.Sold), "Sold = 0", 0.5),
        ("tiny", TINY, "Won = TRUE", 0.5),
        ("gap", SMALL, "Sold = 1", 0.5),
    ],
    ids=lambda value: value if isinstance(value, str) and value in PASTES else "",
)
def test_a_pasted_table_gets_statsmodels_figures(pasted, name, table, event, cutoff):
    book, (fit, _, sizes) = read(pasted(name)), statsmodels_fit(table)
    for status in STATUSES.values():
        assert book[status].startswith(f"✔ Event: {event}. Rows used: {len(table)}.")
        assert book[status].endswith("empty cell: 3.") == (name == "untidy")
    terms = [term.partition(" = ")[0] for term in filled(book["irls.term"])]
    assert terms == ["Intercept", *table.columns[1:]]
    assert filled(book["irls.estimate"]) == near(list(fit.params / sizes))
    assert filled(book["irls.se"]) == near(list(fit.bse / sizes))
    assert filled(book["irls.p_value"]) == near(list(fit.pvalues))
    for field, logs in (("ratio", fit.params), ("ratio_low", fit.conf_int()[0])):
        ratios = [near(np.exp(one)) if one < 709 else "–" for one in (logs / sizes)[1:]]
        assert filled(book[f"irls.{field}"]) == ["–", *ratios]
    measures = [book[f"irls.{one}"] for one in ("log_likelihood", "aic", "bic", "lr_p", "mcfadden")]
    assert measures == near([fit.llf, fit.aic, fit.bic, fit.llr_pvalue, fit.prsquared])
    assert book["classify.called_event"] == list(fit.pred_table(cutoff)[::-1, 1])
    scores, is_event = fit.predict(), fit.model.endog == 1
    pairs = mannwhitneyu(scores[is_event], scores[~is_event]).statistic
    assert book["classify.auc"] == near(pairs / is_event.sum() / (~is_event).sum())


@pytest.mark.slow
def test_the_chart_and_the_prediction_follow_what_is_typed(pasted):
    book, (fit, x, sizes) = read(pasted("wide")), statsmodels_fit(WIDE)
    assert book["irls.term"][4:6] == ["Sex = male", "Insured = TRUE"]
    assert book["classify.actual"] == ["Really Admitted = Yes", "Really Admitted = No"]
    case = np.array([1, *NEW_CASE[:3], 1, *NEW_CASE[4:]]) / sizes
    low, high = 1 / (1 + np.exp(-fit.t_test(case).conf_int()[0]))
    found = [book[f"predict.probability{end}"] for end in ("", "_low", "_high")]
    assert found == near([fit.predict(case)[0], low, high])
    incomes = np.linspace(x["Income ($)"].min(), x["Income ($)"].max(), len(book["chart.curve"]))
    grid = pd.DataFrame([x.mean()] * len(incomes)).assign(**{"Income ($)": incomes})
    assert book["chart.grid_x"] == near(list(incomes))
    assert book["chart.curve"] == near(list(fit.predict(grid / sizes)))
    assert book["chart.caption"] == "P(Admitted = Yes) by Income ($)"
    assert [book["chart.x_title"], book["chart.y_title"]] == ["Income ($)", "P(Admitted = Yes)"]
    slope, name = book["chart.legend_curve"].rpartition(" − ")[2].split(" × ")
    assert name == "Income ($)"
    assert -float(slope) == pytest.approx((fit.params / sizes)[name], rel=1e-4)
    assert sum(book["chart.point_cases"]) == len(WIDE)


@pytest.mark.slow
def test_a_cell_marked_as_missing_counts_as_empty(pasted):
    book, (fit, _, sizes) = read(pasted("marked")), statsmodels_fit(SMALL.drop([4, 8]))
    assert book[STATUSES["Results"]].endswith("empty cell: 2.")
    assert filled(book["irls.estimate"]) == near(list(fit.params / sizes))


@pytest.mark.slow
def test_the_equation_can_show_any_slope(pasted):
    fit, _, sizes = statsmodels_fit(SMALL.iloc[:, :2])
    slope = read(pasted("trillions"))["chart.equation"].split()[-3]
    assert float(slope) == pytest.approx(abs(fit.params.Size) / sizes[1] / 1e11, rel=1e-4, abs=0)
    assert float(read(pasted("level"))["chart.equation"].split()[-3]) < 1e-12


@pytest.mark.slow
def test_observations_that_coincide_are_counted(pasted):
    book = read(pasted("small"))
    points = zip(*(book[f"chart.point_{one}"] for one in ("x", "y", "cases")), strict=True)
    counts = SMALL.groupby([(SMALL.Zone == "west") * 1, "Sold"]).size().to_dict()
    assert {(round(x, 9), y): cases for x, y, cases in points if cases} == counts
    assert book["chart.axis"] == "Along the axis, 0 stands for east and 1 for west."


@pytest.mark.slow
@pytest.mark.parametrize("name", REFUSALS)
def test_every_sheet_names_what_is_wrong_with_a_table(pasted, name):
    assert_withheld(read(pasted(name)), STATUSES, REFUSALS[name])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "tab", "cause"),
    [
        ("old_predictor", "Chart", "is not in your table"),
        ("old_number", "Predict", "Zone must be east or west"),
        ("old_word", "Predict", "Size needs a number"),
    ],
)
def test_an_input_from_the_last_table_stops_only_its_own_sheet(pasted, name, tab, cause):
    assert_withheld(read(pasted(name)), [tab], cause)


@pytest.mark.slow
def test_a_column_left_from_a_shorter_table_gets_no_tick(pasted):
    book = read(pasted("old_column"))
    for status in STATUSES.values():
        assert book[status].startswith("► Careful: Old ends before other columns, so only 30 rows")


@pytest.mark.slow
def test_a_case_outside_the_data_gets_no_tick(pasted):
    assert read(pasted("far_case"))["predict.status"].startswith("► Careful: Size lies outside")


@pytest.mark.slow
def test_rows_and_columns_may_come_and_go(built, tmp_path):
    fields = Book(built)

    def shown(name):
        rows = OFFICE.call("rows", "Results")
        return filled(rows[cell.row - 1][cell.column - 1] for cell in fields.cells(name))

    def assert_fits(table):
        fit, _, sizes = statsmodels_fit(table)
        assert shown("irls.estimate") == near(list(fit.params / sizes))
        assert OFFICE.call("errors") == {}

    OFFICE.call("open", str(built))
    OFFICE.call("paste", "Data", 4, 0, rows_of(SMALL))
    OFFICE.call("delete", "Data", "Rows", 5, 2)
    assert_fits(SMALL[2:])
    OFFICE.call("insert", "Data", "Rows", 5, 3)
    OFFICE.call("paste", "Data", 5, 0, rows_of(SMALL)[1:2])
    assert_fits(SMALL.drop(1))
    OFFICE.call("sort", "Data", 5, 50, 3, 1)
    assert_fits(SMALL.drop(1))
    OFFICE.call("delete", "Data", "Columns", 1, 1)
    assert_fits(SMALL.drop(1).drop(columns="Size"))
    OFFICE.call("delete", "Data", "Rows", 4, 1100)
    assert "Paste a table in cell A5" in shown(STATUSES["Results"])[0]
    OFFICE.call("paste", "Data", 4, 0, rows_of(small_table(Id=NOISE)[["Id", *SMALL]]))
    OFFICE.call("delete", "Data", "Columns", 0, 1)
    assert_fits(SMALL)
    OFFICE.call("insert", "Data", "Columns", 0, 1)
    assert "A column was inserted before column A" in shown(STATUSES["Results"])[0]
    assert OFFICE.call("errors") == {}


@pytest.mark.slow
def test_libreoffice_agrees_with_every_cached_value(built):
    assert disagreements(built, *recalculated(built)) == {}


@pytest.mark.slow
def test_the_validator_accepts_it(built):
    assert validation_errors(built) == []


def test_it_is_one_workbook(built):
    assert [path.name for path in built.parent.glob("*.xlsx")] == ["calculator.xlsx"]


@pytest.mark.slow
def test_verify_refits_the_pasted_table(built, pasted):
    assert xlbuild.verify(built).sound
    verdict, (fit, _, sizes) = xlbuild.verify(pasted("wide")), statsmodels_fit(WIDE)
    assert (verdict.problems, verdict.event, verdict.rows) == ([], "Admitted = Yes", len(WIDE))
    assert list(verdict.models[0].coefficients.values()) == near(list(fit.params / sizes))
    assert xlbuild.verify(pasted("untidy")).problems == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["stray_word", "together", "collinear"])
def test_verify_says_when_the_table_has_no_fit(pasted, name):
    (problem,) = xlbuild.verify(pasted(name)).problems
    assert REFUSALS[name] in str(problem)


@pytest.mark.slow
def test_verify_finds_a_changed_formula(built):
    with editing(built, "changed.xlsx") as book:
        book["irls.aic"] = "=1+1"
    assert "gives 2 but should give" in str(xlbuild.verify("changed.xlsx").problems[0])


@pytest.mark.parametrize("options", [{"predictors": "a"}, {"data": "a.csv"}, {"room": 5}])
def test_options_that_do_not_apply_are_refused(options):
    with pytest.raises(XlbuildError, match="pasted into it"):
        xlbuild.build("calculator", **options)


def test_it_makes_no_class_set():
    with pytest.raises(XlbuildError, match="cannot make a class set"):
        xlbuild.build_class("calculator", students=2, output="class")


def test_a_new_template_from_it_builds():
    xlbuild.new_template("mine.toml", based_on="calculator")
    assert xlbuild.build("mine.toml").key.name == "mine.xlsx"
