# Prints the median seconds of segmented() with its defaults, then its knots, if it found any. Arguments: a file
# of doubles (x, then y), the number of knots and the number of runs.
suppressPackageStartupMessages(library(segmented))
arguments <- commandArgs(TRUE)
values <- matrix(readBin(arguments[1], "double", file.size(arguments[1]) / 8), ncol = 2)
search <- function(d, knots) {
  capture.output(fit <- try(suppressWarnings(segmented(lm(y ~ x, d), ~x, npsi = knots)), silent = TRUE))
  if (inherits(fit, "segmented")) fit$psi[, "Est."]
}
d <- data.frame(x = values[, 1], y = values[, 2])
set.seed(1)
invisible(search(head(d, 60), 1))
times <- numeric(as.integer(arguments[3]))
for (i in seq_along(times)) times[i] <- system.time(knots <- search(d, as.integer(arguments[2])))[["elapsed"]]
cat(median(times), sprintf("%.17g", knots))
