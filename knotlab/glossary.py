"""The name and one-sentence meaning of every statistic shown."""

from typing import NamedTuple


class Entry(NamedTuple):
    label: str
    meaning: str


GLOSSARY = {
    "n": Entry("Rows", "The number of rows the model was fitted to."),
    "r2": Entry("R²", "The share of the variation (or deviance) of y explained; more terms never lower it."),
    "adj_r2": Entry("Adj. R²", "R² less a charge for each parameter."),
    "rss": Entry("RSS", "The sum of the squared distances from the points to the curve."),
    "rmse": Entry(
        "RMSE", "The typical distance from a point to the curve, in the units of y; lower is closer."
    ),
    "sigma": Entry("Residual SD", "The estimated spread of the noise around the true curve."),
    "loglik": Entry("Log-likelihood", "How probable the data are under the model; higher fits better."),
    "aic": Entry("AIC", "Misfit plus a charge for each parameter; lower is better."),
    "aicc": Entry(
        "AICc", "Misfit plus a charge for each parameter, corrected for small tables; lowest is best."
    ),
    "bic": Entry("BIC", "Like AICc, with a heavier charge for parameters in large tables; lowest is best."),
    "edf": Entry(
        "Parameters", "How many numbers were estimated, counting knots chosen by looking at the data."
    ),
    "df_residual": Entry("Residual df", "The rows left over once each parameter has used one."),
    "loo": Entry(
        "LOO error", "The typical error on a row left out of the fit, with knots and penalties held fixed."
    ),
    "loocv_mse": Entry(
        "LOO MSE", "The mean squared error on rows left out one at a time, with knots held fixed."
    ),
    "cv": Entry(
        "CV error",
        "The typical error on a tenth of the rows left out, choosing knots and penalties again each time.",
    ),
    "test": Entry("Test", "Measured on held-out rows, which no model has seen."),
    "validation": Entry(
        "Validation", "Measured on held-out rows, but now optimistic: models changed while it showed."
    ),
    "mse": Entry("MSE", "The mean squared error."),
    "mae": Entry("MAE", "The mean absolute error, which single large errors sway less."),
    "log_loss": Entry(
        "Log loss", "The average surprise at the outcomes, given the probabilities; lower is better."
    ),
    "auc": Entry("AUC", "The chance that a yes gets a higher probability than a no; 0.5 is guessing."),
    "deviance": Entry("Deviance", "The misfit of a model, as RSS is for a measurement."),
    "null_deviance": Entry("Null deviance", "The deviance of a model with a constant alone."),
    "dispersion": Entry(
        "Dispersion", "The variance of the noise, or for counts how many times the expected it is."
    ),
    "phi": Entry("φ", "The correlation between the errors of neighbouring time steps."),
    "alpha": Entry("Penalty", "How strongly the coefficients are pulled towards zero."),
    "estimate": Entry("Estimate", "The best value, given the data."),
    "se": Entry("Std. error", "How much the estimate would vary from one sample to another."),
    "statistic": Entry("Statistic", "The estimate divided by its standard error."),
    "p_value": Entry("p", "The chance of a result at least this strong if there were no effect."),
    "lower": Entry("95% from", "The lower end of an interval that holds the truth 95 times in 100."),
    "upper": Entry("95% to", "The upper end of an interval that holds the truth 95 times in 100."),
    "fit": Entry("Prediction", "The mean of y that the model gives for this row."),
    "prediction_lower": Entry(
        "New row from", "The lower end of the range that holds 95% of new rows like this."
    ),
    "prediction_upper": Entry(
        "New row to", "The upper end of the range that holds 95% of new rows like this."
    ),
    "percent": Entry("% change", "The percent by which y, or its odds, changes for one unit of x."),
    "ratio": Entry("Ratio", "The factor by which the odds or the rate changes for one unit of the term."),
    **{
        f"{name}_{end}": Entry(f"{text} {word}", f"The {end} end of the 95% interval of the {meaning}.")
        for name, text, meaning in (("ratio", "Ratio", "ratio"), ("percent", "%", "percent change"))
        for end, word in (("lower", "from"), ("upper", "to"))
    },
    "patsy": Entry("patsy", "The formula language of Python's statsmodels."),
    "bias": Entry("Bias²", "How far the average of many fits lies from the truth, squared."),
    "variance": Entry("Variance", "How much the fits differ from one draw of the noise to the next."),
    "error": Entry("Total", "Bias² plus variance: a fit's expected squared distance from the truth."),
}


def label(name: str) -> str:
    return GLOSSARY[name].label if name in GLOSSARY else name.replace("_", " ").capitalize()
