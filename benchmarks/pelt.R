# The time of changepoint's PELT on the series in a file of doubles, and the number of changes that it finds.
suppressMessages(library(changepoint))
file <- commandArgs(TRUE)[1]
y <- readBin(file, "double", file.size(file) / 8)
times <- replicate(3, system.time(found <<- cpt.mean(y / mad(diff(y) / sqrt(2)), method = "PELT"))[["elapsed"]])
cat(median(times), length(cpts(found)))
