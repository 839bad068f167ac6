import numpy as np
import openpyxl
import statsmodels.formula.api as smf
from pytest import approx

from tests.programs import libreoffice
from tests.samples import simulated
from xlbuild.commands.opening import open_lesson
from xlbuild.model.terms import Term


def test_a_product_terms_values_formula_and_fit_agree_with_statsmodels():
    frame = simulated(200)
    options = {"data": frame, "outcome": "passed", "predictors": "hours,income,group"}
    _, plan, models, *_ = open_lesson(None, options | {"reference": {"group": "north"}})
    hours, income, south, west = main = plan.study.terms(0)
    products = Term(hours.factors + south.factors), Term(hours.factors + income.factors)
    model = models.of(main + products)
    frame = frame.assign(y=(frame.passed == "yes") * 1, k=frame.income / 1000)
    frame = frame.assign(south=(frame.group == "south") * 1, west=(frame.group == "west") * 1)
    fit = smf.logit("y ~ hours + k + south + west + hours:south + hours:k", frame).fit(disp=0)
    assert [term.name for term in (west, products[0])] == ["group = west", "hours × group = south"]
    assert model.matrix == approx(fit.model.exog)
    assert model.maximum == approx(list(fit.params), rel=1e-6)
    assert model.at(model.maximum).total == approx(fit.llf)

    book = openpyxl.Workbook()
    for row, case in enumerate(frame[["passed", "hours", "income", "group"]].values.tolist(), 1):
        formulas = (term.formula(lambda at, row=row: f"{'ABCD'[at]}{row}") for term in products)
        book.active.append([*case, *("=" + f for f in formulas)])
    book.save("products.xlsx")
    saved = openpyxl.load_workbook(libreoffice(["products.xlsx"])[0], data_only=True).active
    assert np.array(list(saved.values))[:, 4:].astype(float) == approx(fit.model.exog[:, 5:])
