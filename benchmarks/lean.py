"""The baseline made lean: NumPy alone, and XlsxWriter's constant memory.

python lean.py DATA.csv OUTCOME PREDICTOR[,PREDICTOR...] OUT_DIR
"""

import sys
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np
import xlsxwriter

NEWTON_STEPS = 8


def fit(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    design = np.column_stack([np.ones(len(y)), x])
    b = np.zeros(design.shape[1])
    for _ in range(NEWTON_STEPS):
        p = 1 / (1 + np.exp(-design @ b))
        b += np.linalg.solve(design.T * p * (1 - p) @ design, design.T @ (y - p))
    return b


def main(data: str, outcome: str, predictors: str, out: str) -> None:
    # Only the baseline's `write` is wanted, so its heavy imports get empty stand-ins.
    for heavy in ("pandas", "statsmodels", "statsmodels.api"):
        sys.modules[heavy] = ModuleType(heavy)
    import baseline

    xlsxwriter.Workbook = partial(xlsxwriter.Workbook, options={"constant_memory": True})
    with Path(data).open() as file:
        names, table = file.readline().strip().split(","), np.loadtxt(file, delimiter=",")
    y = table[:, names.index(outcome)]
    x = table[:, [names.index(name) for name in predictors.split(",")]]
    b = fit(y, x)
    Path(out).mkdir(parents=True, exist_ok=True)
    baseline.write(Path(out, "lesson.xlsx"), y, x, np.zeros_like(b))
    baseline.write(Path(out, "lesson-key.xlsx"), y, x, b)


if __name__ == "__main__":
    main(*sys.argv[1:])
