# Prints the median seconds of bam(discrete = TRUE), and its edf. Arguments: a file of doubles (y, then each
# predictor), its number of rows and the number of runs.
suppressPackageStartupMessages(library(mgcv))
arguments <- commandArgs(TRUE)
values <- readBin(arguments[1], "double", file.size(arguments[1]) / 8)
d <- as.data.frame(matrix(values, nrow = as.integer(arguments[2])))
formula <- reformulate(sprintf("s(%s)", names(d)[-1]), "V1")
invisible(bam(formula, data = head(d, 1000), discrete = TRUE))
times <- numeric(as.integer(arguments[3]))
for (i in seq_along(times)) times[i] <- system.time(fit <- bam(formula, data = d, discrete = TRUE))[["elapsed"]]
cat(median(times), sum(fit$edf))
