# Simulates seeded cases and stores them with R's metrics, for test_against_r.py.
# Run it in this folder: Rscript make.R
# On Debian: apt-get install r-cran-rms r-cran-proc r-cran-riskregression
suppressPackageStartupMessages({
  library(rms)
  library(pROC)
  library(riskRegression)
  library(survival)
})
set.seed(2027)
found <- NULL
keep <- function(set, values) {
  found <<- rbind(found, data.frame(set = set, metric = names(values), value = signif(values, 10)))
}

two_classes <- function(set, n, intercept, slope, digits) {
  logit <- rnorm(n, intercept, 1.2)
  y <- rbinom(n, 1, plogis(0.3 + slope * logit))
  p <- pmin(pmax(round(plogis(logit), digits), 10^-digits), 1 - 10^-digits)
  validated <- val.prob(p, y, pl = FALSE)
  benefit <- function(t) mean(p >= t & y == 1) - mean(p >= t & y == 0) * t / (1 - t)
  keep(set, c(
    auroc = as.numeric(auc(y, p, levels = c(0, 1), direction = "<")),
    brier = validated[["Brier"]],
    calibration_slope = validated[["Slope"]],
    # val.prob's intercept belongs to its fitted slope. Calibration-in-the-large fixes that at 1.
    calibration_intercept = coef(glm(y ~ 1, binomial, offset = qlogis(p)))[[1]],
    "net_benefit@0.1" = benefit(0.1),
    "net_benefit@0.3" = benefit(0.3)
  ))
  data.frame(set, risk = p, event = y, time = NA)
}

censored <- function(set, n, digits, horizon, end) {
  score <- rnorm(n)
  due <- rexp(n, exp(score) / 10)
  lost <- rexp(n, 1 / 15)
  time <- ceiling(pmin(due, lost) * 10^digits) / 10^digits
  event <- as.integer(due <= lost)
  risk <- round(plogis(0.8 * score + rnorm(n, 0, 0.5)), digits + 1)
  risk <- pmin(pmax(risk, 0.001), 0.999)
  cases <- data.frame(set, risk, event, time)
  scored <- Score(
    list(model = risk), Hist(time, event) ~ 1, cases,
    times = horizon, metrics = c("auc", "brier"), null.model = FALSE, se.fit = FALSE
  )
  c_index <- function(...) concordance(Surv(time, event) ~ risk, reverse = TRUE, ...)$concordance
  keep(set, c(
    horizon = horizon, end = end,
    auroc = scored$AUC$score$AUC, brier = scored$Brier$score$Brier,
    c_index = c_index(), uno_c = c_index(timewt = "n/G2", ymax = end)
  ))
  cases
}

cases <- rbind(
  two_classes("calibrated", 200, 0, 1, 4),
  two_classes("overfitted", 80, 0.5, 0.5, 4),
  two_classes("rare", 400, -3.5, 1.2, 4),
  two_classes("tied risks", 200, -1, 0.8, 1),
  censored("distinct times", 200, 4, 8, 20),
  censored("tied times", 200, 0, 7.5, 20.5),
  censored("ties at the horizon", 200, 0, 7, 20)
)
write.csv(cases, "cases.csv", row.names = FALSE, quote = FALSE, na = "")
write.csv(found, "metrics.csv", row.names = FALSE, quote = FALSE)
versions <- sapply(c("rms", "pROC", "riskRegression", "survival"), packageDescription, fields = "Version")
writeLines(c(R.version.string, paste(names(versions), versions)), "versions.txt")
