# Writes r_fits.json: a seeded table and R's fits to it. Run in this folder: Rscript make_r_fits.R
packages <- c("mgcv", "sandwich", "nlme", "jsonlite")
for (p in packages) suppressPackageStartupMessages(library(p, character.only = TRUE))
set.seed(1)
n <- 120
d <- data.frame(x = 1:n, z = round(rnorm(n), 3), g = sample(c("a", "b"), n, TRUE), w = round(runif(n, 0.5, 2), 2))
wave <- sin(d$x / 15) + 0.5 * d$z
d$y <- round(wave + cos(2 * pi * d$x / 12) + arima.sim(list(ar = 0.5), n, sd = 0.4), 3)
d$yes <- rbinom(n, 1, plogis(1.5 * wave))
d$count <- rpois(n, d$w * exp(1 + wave))
d$clumped <- rnbinom(n, mu = exp(2 + wave), size = 2)
d$split <- ifelse(d$g == "b", 1, d$yes)

tight <- glm.control(epsilon = 1e-13, maxit = 100)
coefs <- function(f, V = vcov(f)) list(estimate = unname(coef(f)), se = unname(sqrt(diag(V))))
smooth <- function(f) list(edf = sum(f$edf), fitted = unname(c(fitted(f))))
waves <- with(d, cbind(sin(2 * pi * x / 12), cos(2 * pi * x / 12), sin(4 * pi * x / 12), cos(4 * pi * x / 12)))
weighted <- lm(y ~ x + z, d, weights = w)
counts <- glm(count ~ x + z, poisson, d, control = tight)
seasonal <- lm(y ~ x + waves, d)
fits <- list(
  hc3 = coefs(weighted, vcovHC(weighted, "HC3")),
  hc3_poisson = coefs(counts, vcovHC(counts, "HC3")),
  newey_west_poisson = coefs(counts, NeweyWest(counts, lag = 3, prewhite = FALSE, adjust = FALSE)),
  quasipoisson = coefs(glm(clumped ~ x + z, quasipoisson, d, control = tight)),
  season = coefs(seasonal),
  season_ar1 = coefs(gls(y ~ x + waves, d, corAR1(form = ~x), method = "ML")),
  gam_weighted = smooth(gam(y ~ s(x) + s(z), data = d, weights = w, method = "REML")),
  gam_poisson = smooth(gam(count ~ s(x) + z + offset(log(w)), poisson, d, method = "REML")),
  gam_binomial = smooth(gam(yes ~ s(x) + z, binomial, d, method = "REML")),
  bam_poisson = smooth(bam(count ~ s(x) + z + offset(log(w)), poisson, d)),
  bam_binomial = smooth(bam(yes ~ s(x) + z, binomial, d)),
  gam_ar1 = smooth(gamm(y ~ s(x, k = 8), data = d, correlation = corAR1(form = ~x), method = "REML")$gam),
  separated = coefs(suppressWarnings(glm(split ~ x + g, binomial, d)))
)
versions <- c(R = as.character(getRversion()), sapply(packages, function(p) as.character(packageVersion(p))))
write_json(list(versions = as.list(versions), table = lapply(d, c), fits = fits), "r_fits.json",
           digits = I(12), auto_unbox = TRUE)
