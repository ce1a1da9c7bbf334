# Writes shapes.json: R's fit of each shape to the Engel sample. Run from the project's root.
library(splines)
d <- read.csv("data/samples/engel.csv")
new <- data.frame(income = c(200, 600, 1100, 3000, 5500))
k <- c(700, 1300)
formulas <- list(
  linear = foodexp ~ income,
  quadratic = foodexp ~ income + I(income^2),
  polynomial = foodexp ~ poly(income, 4),
  step = foodexp ~ cut(income, c(-Inf, k, Inf)),
  piecewise = foodexp ~ income + pmax(income - k[1], 0) + pmax(income - k[2], 0),
  bspline = foodexp ~ bs(income, knots = k, degree = 2),
  natural = foodexp ~ ns(income, knots = k))
fits <- lapply(formulas, function(formula) {
  f <- lm(formula, transform(d, w = 1 / income), weights = w)
  at <- function(interval) suppressWarnings(predict(f, new, interval = interval, weights = 1 / new$income))
  list(summary = list(r2 = summary(f)$r.squared, adj_r2 = summary(f)$adj.r.squared, sigma = sigma(f),
                      aic = AIC(f), bic = BIC(f)),
       terms = unname(coef(summary(f))), confidence = unname(at("confidence")), prediction = unname(at("prediction")),
       rows = unname(head(cbind(fitted(f), resid(f), hatvalues(f), rstandard(f), cooks.distance(f)), 5)))
})
jsonlite::write_json(list(version = R.version.string, x = new$income, fits = fits), "tests/models/shapes/shapes.json",
                     digits = NA, auto_unbox = TRUE)
