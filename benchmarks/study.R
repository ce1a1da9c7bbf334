# Prints Davies' p-value and segmented's 95% interval for each series. Arguments: a file of doubles (x, then
# each y), the number of rows, and whether to fit the intervals.
suppressPackageStartupMessages(library(segmented))
arguments <- commandArgs(TRUE)
values <- matrix(readBin(arguments[1], "double", file.size(arguments[1]) / 8), as.integer(arguments[2]))
set.seed(1)
for (j in 2:ncol(values)) {
  d <- data.frame(x = values[, 1], y = values[, j])
  line <- lm(y ~ x, d)
  interval <- c(NA, NA)
  if (as.logical(arguments[3]))
    capture.output(try(suppressWarnings(interval <- confint(segmented(line, ~x), digits = 10)[1, 2:3]), silent = TRUE))
  cat(davies.test(line, ~x)$p.value, interval, sep = ",")
  cat("\n")
}
