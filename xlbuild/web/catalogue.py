"""How the built-in lessons and the kinds of sheet are presented."""

LESSON_PICTURES = {
    "penguins": "mle",
    "schield": "compare",
    "carlberg": "confounding",
    "calculator": "calculator",
    "nudge": "linear",
    "concepts": "playground",
    "marketing": "decide",
    "medicine": "diagnostics",
    "beyond": "probit",
    "species": "multinomial",
}
SHEET_GROUPS = {
    "Fitting": {
        "mle": "The likelihood row by row, for Solver",
        "irls": "The same maximum, with no Solver",
        "ols1": "Schield's shortcut: nudge and LINEST",
        "ols2": "Least squares on grouped shares",
        "ols3": "A curve from a line's midpoint and slope",
        "compare": "The shortcuts against the maximum",
    },
    "Ideas": {
        "playground": "Probability, odds and logit",
        "likelihood": "What maximum likelihood means",
        "linear": "Why a straight line won't do",
    },
    "Choosing and checking": {
        "models": "Deviance, AIC and tests between models",
        "holdout": "How each model does on unseen rows",
        "diagnostics": "Residuals, leverage and inflation",
        "confounding": "An odds ratio, crude and adjusted",
    },
    "Using": {
        "effects": "Marginal effects and risk ratios",
        "predict": "New cases, with intervals",
        "classify": "Cutoff, confusion matrix and ROC",
        "decide": "The cutoff that pays best",
    },
    "Beyond the logit": {
        "probit": "The normal curve in its place",
        "firth": "For separated or sparse data",
        "multinomial": "Three or more outcomes",
        "ordinal": "Three or more outcomes in order",
    },
}
