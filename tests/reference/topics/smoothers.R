# Smoothing splines of fixed df and local regression: smooth.spline, loess and the gam package.

suppressPackageStartupMessages(library(gam, warn.conflicts = FALSE))

on_link_scale <- function(points, expected) {
  reply("predict", list(data = points, scale = "link", interval = "confidence"), expected)
}
sizes <- function(deviance, edf = NULL) {
  expected <- c(list(deviance = statistics(deviance)), if (length(edf)) list(edf = degrees(edf)))
  reply("model", NA, under("statistics", expected))
}

spline_alone <- function(name, data, response, column, df) {
  table <- dataset(data)
  x <- table[[column]]
  model <- exact_spline(x, table[[response]], df)
  deviance <- sum((table[[response]] - predict(model, x)$y)^2)
  points <- rows_along(table[column], column)
  # The Bayesian variance at a row is its leverage times the scale.
  leverage <- (model$lev / model$w)[match(points[[column]], model$x)]
  se <- sqrt(leverage * deviance / (nrow(table) - model$df))
  replies(
    name, data, sprintf("%s ~ s(%s, df=%g)", response, column, df), "spline", sizes(deviance, model$df),
    on_link_scale(points, list(
      prediction = estimates(predict(model, points[[column]])$y, se), se = standard_errors(se)
    ))
  )
}

spline_alone("a smoothing spline", "gag", "GAG", "Age", 5)
spline_alone("a wiggly smoothing spline", "gag", "GAG", "Age", 19)
spline_alone("a fractional df on a skewed column", "college", "Outstate", "Expend", 4.5)
spline_alone("a smoothing spline on a few tied values", "awkward", "y", "dose", 3)
spline_alone("a smoothing spline on mostly zeros", "awkward", "y", "sparse", 6)

local_alone <- function(name, data, response, column, span, degree, accuracy = "local") {
  table <- dataset(data)
  x <- table[[column]]
  y <- table[[response]]
  points <- rows_along(table[column], column)
  operator <- centred_operator(x, points[[column]], span, degree)
  deviance <- sum((y - operator$rows %*% y)^2)
  edf <- sum(diag(operator$rows))
  se <- sqrt(rowSums(operator$at^2) * deviance / (length(y) - edf))
  replies(
    name, data, sprintf("%s ~ lo(%s, span=%g, degree=%d)", response, column, span, degree), accuracy,
    sizes(deviance, edf),
    on_link_scale(points, list(prediction = estimates(operator$at %*% y, se), se = standard_errors(se)))
  )
}

for (degree in 0:2) {
  named <- function(what) sprintf("local degree %d on %s", degree, what)
  local_alone(named("an even column"), "awkward", "y", "u", 0.3, degree)
  local_alone(named("a skewed column"), "prestige", "prestige", "income", 0.6, degree)
  local_alone(named("a very skewed column"), "college", "Outstate", "Apps", 0.4, degree)
  local_alone(named("a few tied values"), "awkward", "y", "dose", 0.5, degree, "exact")
  local_alone(named("many tied values"), "gag", "GAG", "Age", 0.25, degree)
}
local_alone("a span of all the rows", "gag", "GAG", "Age", 1, 1)
local_alone("a narrow span", "prestige", "prestige", "income", 0.15, 1, "exact")

by_gam <- function(formula, table, family) {
  tight <- gam.control(epsilon = 1e-12, bf.epsilon = 1e-12, maxit = 200, bf.maxit = 500)
  model <- do.call(gam::gam, list(formula, family, table, control = tight))
  at <- as.integer(rownames(rows_along(table, all.vars(formula)[2])))
  list(
    model = model, at = at, points = table[at, all.vars(formula)[-1], drop = FALSE],
    se = predict(model, se.fit = TRUE)$se.fit[at]
  )
}

additive <- function(name, data, formula, family = gaussian(), accuracy = "spline") {
  fit <- by_gam(formula, dataset(data), family)
  replies(
    name, data, deparse1(formula), accuracy, sizes(deviance(fit$model)),
    on_link_scale(fit$points, list(prediction = estimates(predict(fit$model)[fit$at], fit$se)))
  )
}

additive("two smoothing splines and a factor", "carseats", Sales ~ s(Price, 4) + s(Age, 3) + ShelveLoc)
additive("smoothing splines on correlated columns", "correlated", y ~ s(a, 7) + s(c, 3) + idle)
additive("a logistic smoothing spline", "pima", type ~ s(age, 4), binomial())
additive("logistic smoothing splines", "pima", type ~ s(age, 4) + s(bmi, 3) + glu, binomial())

# gam::s thins its knots, which stiffens a long tail, so this one is backfitted with smooth.spline.
local({
  table <- dataset("correlated")
  curves <- list(a = 0, skewed = 0)
  for (column in rep(names(curves), 40)) {
    partial <- table$y - Reduce(`+`, curves) + curves[[column]]
    model <- exact_spline(table[[column]], partial, c(a = 7, skewed = 5)[[column]])
    curves[[column]] <- predict(model, table[[column]])$y
  }
  eta <- Reduce(`+`, curves)
  formula <- y ~ s(a, 7) + s(skewed, 5)
  fit <- by_gam(formula, table, gaussian())
  replies(
    "smoothing splines with a long tail", "correlated", deparse1(formula), "spline",
    sizes(sum((table$y - eta)^2)), on_link_scale(fit$points, list(prediction = estimates(eta[fit$at], fit$se)))
  )
})

# Each model is checked twice: against exact backfitting, and against gam::gam.
local_beside <- function(name, data, plain, locals, family = gaussian(), as_gam = TRUE) {
  calls <- sprintf("lo(%s, span = %g, degree = %g)", names(locals), sapply(locals, `[`, 1), sapply(locals, `[`, 2))
  formula <- reformulate(c(calls, labels(terms(plain))), plain[[2]])
  if (as_gam) additive(paste(name, "as gam fits it"), data, formula, family, "interpolated")
  fit <- by_gam(formula, dataset(data), family)
  exact <- backfit(plain, locals, dataset(data), family)
  replies(
    name, data, deparse1(formula), "local", sizes(exact$deviance),
    on_link_scale(fit$points, list(prediction = estimates(exact$eta[fit$at], fit$se)))
  )
}

local_beside("a local term beside a factor", "carseats", Sales ~ ShelveLoc + ns(Age, 3), list(Price = c(0.5, 1)))
local_beside("two local terms", "prestige", prestige ~ women, list(income = c(0.7, 1), education = c(0.8, 2)))
local_beside("a logistic local term", "pima", type ~ 1, list(bmi = c(0.7, 1)), binomial())
local_beside("a logistic local term beside a line", "pima", type ~ glu, list(bmi = c(0.7, 1)), binomial())
# Here gam::gam is itself 1.1 standard errors from exact backfitting, so it is no reference.
local_beside("logistic local terms", "pima", type ~ glu, list(age = c(0.6, 1), ped = c(0.8, 1)), binomial(),
  as_gam = FALSE
)
additive("a local term beside a smoothing spline", "carseats",
  Sales ~ lo(Price, span = 0.6) + s(Age, 4) + ShelveLoc,
  accuracy = "interpolated"
)
