"""What a student writes, from the textbook and from statsmodels, and never from our key."""

import numpy as np
import statsmodels.api as sm

BINARY = {
    "odds": "=EXP({logit})",
    "probability": "={odds}/(1+{odds})",
    "actual": "=IF({y}=1,{probability},1-{probability})",
    "ll": "=LN({actual})",
}
OTHER = BINARY | {
    "probability": "=1/(1+{odds})",
    "actual": "=IF({y}=0,{probability},1-{probability})",
}
GROUPED = {
    "odds": "=EXP({logit})",
    "probability": "={odds}/(1+{odds})",
    "complement": "=1-{probability}",
    "ll": "={y}*LN({probability})+({trials}-{y})*LN({complement})",
}
TOTAL = {"log_likelihood": "=SUM({ll:all})"}


def numbered(book, stem):
    """1, 2 and so on, for as long as the workbook has such a field."""
    return [at for at in range(1, 60) if f"{stem}{at}" in book]


def textbook_formulas(book, key, shows_other=False):
    terms = numbered(book, f"{key}.x")
    if not key.startswith("multinomial"):
        logit = "={b0}" + "".join(f"+{{b{at}}}*{{x{at}}}" for at in terms)
        steps = GROUPED if f"{key}.trials" in book else OTHER if shows_other else BINARY
        return {"logit": logit} | steps | TOTAL
    outcomes, formulas = numbered(book, f"{key}.logit"), {}
    whole = "(1" + "".join(f"+{{odds{one}}}" for one in outcomes) + ")"
    for one in outcomes:
        slopes = "".join(f"+{{b{one}:{at + 1}}}*{{x{at}}}" for at in terms)
        formulas[f"logit{one}"] = f"={{b{one}:1}}{slopes}"
    formulas |= {f"odds{one}": f"=EXP({{logit{one}}})" for one in outcomes}
    formulas["probability0"] = f"=1/{whole}"
    formulas |= {f"probability{one}": f"={{odds{one}}}/{whole}" for one in outcomes}
    picked = "+".join(f"{{y{one}}}*{{probability{one}}}" for one in (0, *outcomes))
    if f"{key}.trials" in book:
        logs = (f"{{y{one}}}*LN({{probability{one}}})" for one in (0, *outcomes))
        return formulas | {"ll": f"={'+'.join(logs)}"} | TOTAL
    return formulas | {"actual": f"={picked}", "ll": "=LN({actual})"} | TOTAL


def best_coefficients(values, key):
    """By field, fitted to the columns that the sheet shows."""
    terms = [values[f"{key}.x{at}"] for at in numbered(values, f"{key}.x")]
    if key.startswith("multinomial"):
        seen = [values[f"{key}.y{at}"] for at in (0, *numbered(values, f"{key}.y"))]
        x = np.column_stack([np.ones(len(seen[0])), *terms])
        fit = sm.MNLogit(np.argmax(seen, axis=0), x).fit(disp=0, tol=1e-12)
        return {f"b{at}": column.tolist() for at, column in enumerate(fit.params.T, 1)}
    y = np.array(values[f"{key}.y"])
    trials = np.array(values[f"{key}.trials"]) if f"{key}.trials" in values else 1
    x = np.column_stack([np.ones(len(y)), *terms])
    counts = np.column_stack([y, trials - y])
    has_cases = counts.any(axis=1)
    fit = sm.GLM(counts[has_cases], x[has_cases], sm.families.Binomial()).fit(tol=1e-12)
    return {f"b{at}": float(value) for at, value in enumerate(fit.params)}


def write_formulas(book, key="mle_1", shows_other=False):
    for name, formula in textbook_formulas(book, key, shows_other).items():
        book.fill(f"{key}.{name}", formula)


def solve(book, values, key="mle_1"):
    """`values` is the same workbook with its cached values."""
    for name, value in best_coefficients(values, key).items():
        book[f"{key}.{name}"] = value
