"""A file as people save it gives the clean file's fit, or a message that names the cause."""

from pathlib import Path

import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

import xlbuild
from tests.books import Book, parts_of
from tests.data.reading import table_of
from tests.programs import libreoffice
from tests.samples import refusal, shared, simulated

FRAME = simulated(40).rename(columns={"income": "Größe"})
FIT = sm.Logit(FRAME.passed == "yes", sm.add_constant(FRAME[["hours", "Größe"]])).fit(disp=0)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
OPTIONS = {"outcome": "passed", "predictors": "hours,Größe", "sheets": "mle"}


def saved(content, name="data.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def coefficients(path, **options):
    made = xlbuild.build(data=path, **(OPTIONS | options))
    return list(made.models[0].coefficients.values())


def dressed(pattern, swap=False, **options):
    texts = FRAME["Größe"].map(pattern.format)
    if swap:
        texts = texts.str.translate(str.maketrans(",.", ".,"))
    return FRAME.assign(**{"Größe": texts}).to_csv(index=False, **options)


def with_line(number, line):
    lines = CLEAN.splitlines()
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]]) + "\n"


VARIANTS = {
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "bars": FRAME.to_csv(index=False, sep="|"),
    "aligned with spaces": FRAME.to_string(index=False),
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "declared separator": "sep=;\r\n" + FRAME.to_csv(index=False, sep=";"),
    "row names": FRAME.to_csv(),
    "R's row names": FRAME.to_csv(sep=" ", index_label=False),
    "utf-16": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "windows-1252": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "dollars": dressed("${:,.0f}"),
    "euros": dressed("{:,.0f} €", swap=True, sep=";", decimal=","),
    "thousands commas": dressed("{:,.0f}"),
    "thousands spaces": dressed("{:_.0f}").replace("_", "\u00a0"),
    "percent signs": dressed("{:.0f}%"),
    "title": "Results, autumn term\nExported 3 May\n\n" + CLEAN,
    "padded title": "Results,,,\n,,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n").replace("\n\n", "\n,,,\n", 5),
    "blank rows and empty columns": with_line(9, "").replace("group", "group,a,b,c", 1),
    "a later block with fewer columns": (
        FRAME[:25].assign(a=1, b=2).to_csv(index=False)
        + "\n"
        + FRAME[25:].to_csv(index=False, header=False)
    ),
    "a footnote": CLEAN + "\nSource: the registrar\n",
    "stray spaces": CLEAN.replace(",", " , "),
    "quotes and spaces": FRAME.to_csv(index=False, quoting=1).replace('","', '" , "'),
    "letter case": CLEAN.replace("passed,hours", "Passed,HOURS").replace("yes", "YES", 7),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_fit(variant):
    assert coefficients(saved(VARIANTS[variant])) == approx(list(FIT.params))


@pytest.mark.slow
def test_spreadsheets_and_data_frames_give_the_clean_fit():
    with pd.ExcelWriter("data.xlsx") as book:
        pd.DataFrame({"notes": ["see the next sheet"]}).to_excel(book, sheet_name="About")
        FRAME.to_excel(book, sheet_name="Marks", index=False, startrow=3, startcol=1)
    others = [libreoffice(["data.xlsx"], kind=kind)[0] for kind in ("xls", "ods")]
    for data in ("data.xlsx", *others, FRAME, FRAME.convert_dtypes(), FRAME.astype("category")):
        assert coefficients(data) == approx(list(FIT.params))
    assert coefficients("data.xlsx", data_sheet="marks", range="B4:E44") == approx(list(FIT.params))
    assert 'Did you mean "Marks"?' in refusal(coefficients, "data.xlsx", data_sheet="Mark")


def test_two_sheets_that_could_hold_the_data_need_a_choice():
    with pd.ExcelWriter("data.xlsx") as book:
        for name in ("One", "Two"):
            FRAME.to_excel(book, sheet_name=name, index=False)
    assert "--data-sheet" in refusal(coefficients, "data.xlsx")


def test_a_western_file_keeps_its_pound_signs():
    text = dressed("£{:,.2f}").replace("Größe", "Income (£)").encode("cp1252")
    assert coefficients(saved(text), predictors="hours,Income (£)") == approx(list(FIT.params))


def test_letters_that_mislead_the_detector_are_refused_until_the_encoding_is_given():
    path = saved(CLEAN.replace("Größe", "доход").encode("cp866"))  # not a Windows code page
    message = refusal(coefficients, path, predictors="hours,доход")
    assert " read as " in message and "--encoding" in message
    fitted = coefficients(path, predictors="hours,доход", encoding="ibm866")
    assert fitted == approx(list(FIT.params))


def test_pound_signs_in_every_row_do_not_outweigh_a_heading():
    assert coefficients(saved(dressed("£{:,.2f}").encode("cp1252"))) == approx(list(FIT.params))


def test_another_code_page_keeps_its_letters():
    text = CLEAN.replace("passed,hours,Größe", "сдал,часы,доход").encode("cp1251")
    assert coefficients(saved(text), outcome="сдал", predictors="часы,доход") == approx(
        list(FIT.params)
    )


def test_a_number_that_could_be_read_two_ways_needs_the_option():
    rows = "".join(f"{y};{x:,.0f}\n" for y, x in zip(FRAME.passed, FRAME["Größe"], strict=True))
    path = saved("passed;Größe\n" + rows)
    message = refusal(coefficients, path, predictors="Größe")
    assert "row 2" in message and "--decimal point" in message and "--decimal comma" in message
    point, comma = (
        coefficients(path, predictors="Größe", decimal=d)[1] for d in ("point", "comma")
    )
    assert comma == approx(1_000 * point)


def test_a_file_with_no_header_keeps_its_first_row():
    path = saved(CLEAN.partition("\n")[2])
    assert coefficients(path, outcome="1", predictors="2,column 3") == approx(list(FIT.params))
    assert "by number" in refusal(coefficients, path)


@pytest.mark.parametrize("mark", ["", " ", "NA", "n/a", "?", "#N/A", "NULL", "-", "."])
def test_missing_values_leave_their_rows_out_and_are_listed(mark):
    made = xlbuild.build(data=saved("Title\n" + with_line(7, f"yes,{mark},5,west")), **OPTIONS)
    assert (made.rows, made.rows_left_out) == (40, [8])
    assert list(made.models[0].coefficients.values()) == approx(list(FIT.params))


def test_a_gap_in_an_unused_column_costs_nothing_and_none_is_a_category():
    made = xlbuild.build(data=saved(with_line(7, "yes,3,5,NA")), **OPTIONS)
    assert made.rows == 41
    made = xlbuild.build(
        data=saved(CLEAN.replace("west", "None")), **OPTIONS | {"predictors": "group"}
    )
    assert list(made.models[0].coefficients) == ["Intercept", "group = north", "group = south"]
    assert made.rows == 40


@pytest.mark.parametrize(
    ("row", "line", "words"),
    [
        (9, "yes,ten,5,west", ['"ten" is not a number', '"hours"']),
        (9, "yes,1O,5,west", ['"1O" is not a number']),
        (9, "maybe,3,5,west", ['"maybe" is a third value', "--against-rest"]),
        (9, "yes,3,1,200,west", ["5 cells where 4 belong"]),
        (9, 'yes,3,5,"west', ["quotation mark"]),
        (42, "Total,240,,", ["row of totals", "Total"]),
        (42, f",{FRAME.hours.sum():.1f},{FRAME['Größe'].sum()},", ["row of totals"]),
    ],
)
def test_a_stray_row_is_named_with_its_text(row, line, words):
    message = refusal(coefficients, saved(with_line(row, line)))
    assert f"row {row}" in message and all(word in message for word in words)


@pytest.mark.parametrize("ids", [range(101, 141), [f"S-{n}" for n in range(40)]])
def test_an_id_is_not_a_predictor(ids):
    message = refusal(coefficients, FRAME.assign(student_id=ids), predictors="hours,student_id")
    assert "row 1" in message and "ID" in message and str(ids[0]) in message


@pytest.mark.parametrize(
    ("no", "yes"), [(0, 1), ("No", "Yes"), (False, True), ("N", "Y"), ("0.0", "1.0")]
)
def test_an_obvious_event_is_the_default(no, yes):
    frame = FRAME.assign(passed=FRAME.passed.map({"no": no, "yes": yes}))
    assert coefficients(frame) == approx(list(FIT.params))


@pytest.mark.parametrize(("no", "yes"), [(2, 1), ("male", "female")])
def test_any_other_event_is_asked_for(no, yes):
    frame = FRAME.assign(passed=FRAME.passed.map({"no": no, "yes": yes}))
    message = refusal(coefficients, frame)
    assert "--event" in message and f'"{no}"' in message and f'"{yes}"' in message
    assert coefficients(frame, event=str(yes).upper()) == approx(list(FIT.params))


@pytest.mark.parametrize(
    ("change", "predictors", "words"),
    [
        ({"twice": FRAME.hours * 2 + 1}, "hours,twice", ['"twice" is collinear', '"hours"']),
        ({"flat": 3}, "hours,flat", ['"flat" has the same value']),
        ({"flat": "a"}, "flat", ['"flat" has the same value']),
        ({"passed": "yes"}, "hours", ['"passed" is "yes" in all']),
        ({"tell": (FRAME.passed == "yes") * 20 + FRAME.hours}, "Größe,tell", ['"tell" separates']),
        (
            {"tell": (FRAME.passed == "yes") * 0.1 + FRAME.hours},
            "Größe,tell,hours",
            ['"tell", "hours" together'],
        ),
        ({"group": ["nroth", *FRAME.group[1:]]}, "group", ['"group" separates', '"nroth" (row 1)']),
        ({"dose": [f"{n % 3} mg" for n in range(40)]}, "dose", ['"0 mg" is a number with a unit']),
        ({"day": [f"2020-01-0{n % 3 + 1}" for n in range(40)]}, "day", ["is a date"]),
        ({"rate": [0.2, 0.3, 0.4, "12%"] * 10}, "rate", ["row 4", "same unit"]),
        ({}, "huors", ['no column "huors"', 'Did you mean "hours"?']),
        ({}, "passed", ["part of the outcome"]),
    ],
)
def test_a_model_with_no_answer_is_refused_by_column(change, predictors, words):
    message = refusal(coefficients, FRAME.assign(**change), predictors=predictors)
    assert all(word in message for word in words), message
    assert not Path("output").exists()


def test_too_few_rows_are_refused():
    assert "too few" in refusal(coefficients, FRAME.groupby("passed").head(2))


@pytest.mark.parametrize(
    "content", [b"", b"\n\n", b"a,b\n", b"\x00\x01\x02", b"PK\x03\x04 no", b"%PDF-1.4"]
)
def test_a_file_that_holds_no_table_is_named(content):
    assert "data.csv" in refusal(coefficients, saved(content))


def test_unused_columns_and_paths_stay_out_of_the_workbook(tmp_path):
    FRAME.assign(secret_column=[f"secret{n}" for n in range(40)]).to_csv("secret-file.csv")
    made = xlbuild.build(data=tmp_path / "secret-file.csv", **OPTIONS)
    for path in (made.student, made.key):
        assert not any(b"secret" in part for part in parts_of(path).values())
    assert "the probability that passed is yes" in Book(made.student).text()


MESSY = [
    (
        "pulse_semicolon_decimal_comma.csv",
        {"outcome": "Sex", "event": 1, "predictors": "Altura"},
        92,
        -30.54906153,
    ),
    (
        "challenger_text_in_outcome.csv",
        {"outcome": "Damage Incident", "predictors": "Temperature", "skip_rows": [26]},
        23,
        -10.157596,
    ),
    (
        "telco_churn.csv",
        {"outcome": "Churn", "predictors": "tenure,MonthlyCharges,TotalCharges"},
        7_032,
        -3188.11309,
    ),
    (
        "german_credit_no_header.csv",
        {"outcome": 21, "event": 2, "predictors": [2, 5, 13]},
        1_000,
        -584.15867,
    ),
    (
        "saved_by_excel_with_solver.xlsx",
        {"outcome": "Win Election", "predictors": "Expenditure"},
        23,
        -5.746439,
    ),
    (
        "saved_by_excel_with_solver.xlsx",
        {"outcome": "Pass", "predictors": "Study Hours"},
        20,
        -8.029878,
    ),
]


@pytest.mark.parametrize(("file", "options", "rows", "log_likelihood"), MESSY)
def test_real_messy_files_give_their_stated_results(file, options, rows, log_likelihood):
    made = xlbuild.build(data=shared(f"messy/{file}"), sheets="mle", **options)
    assert made.rows == rows
    assert made.models[0].log_likelihood == approx(log_likelihood, abs=5e-6)


def test_real_files_that_must_be_refused():
    remark = shared("messy/challenger_text_in_outcome.csv")
    message = refusal(
        xlbuild.build, data=remark, outcome="Damage Incident", predictors="Temperature"
    )
    assert "row 26" in message and "Challenger Accident" in message
    separated = shared("endometrial_separated.csv")
    assert refusal(xlbuild.build, data=separated, outcome="HG", predictors="NV,PI,EH").startswith(
        '"NV" separates'
    )


@pytest.mark.parametrize("separator", [",", " "])
def test_a_remark_that_does_not_fit_the_table_can_be_skipped(separator):
    remark = "Made up, rounded, typed in, checked, and checked again\n"
    path = saved(CLEAN.replace(",", separator) + remark)
    assert "row 42" in refusal(coefficients, path)
    assert coefficients(path, skip_rows=[42]) == approx(FIT.params.tolist())


def test_leaving_no_row_names_the_cause():
    path = saved(CLEAN)
    assert "every row is skipped" in refusal(coefficients, path, skip_rows=list(range(2, 42)))
    filters = [{"column": "hours", "min": 100}]
    assert 'no row passes the filter on "hours"' in refusal(table_of, path, filters)
