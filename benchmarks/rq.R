# The time of quantreg's median regression on a cubic spline, for the columns x and y in a file of doubles.
suppressMessages(library(quantreg))
file <- commandArgs(TRUE)[1]
values <- matrix(readBin(file, "double", file.size(file) / 8), ncol = 2)
rows <- data.frame(x = values[, 1], y = values[, 2])
fit <- function(method) rq(y ~ splines::bs(x, knots = c(2.5, 5, 7.5)), data = rows, method = method)
runs <- max(1, 20000 %/% nrow(rows))
seconds <- function(method) median(replicate(3, system.time(for (i in 1:runs) fit(method))[["elapsed"]])) / runs
cat(min(sapply(if (nrow(rows) > 5000) c("fn", "pfn") else c("br", "fn"), seconds)))
