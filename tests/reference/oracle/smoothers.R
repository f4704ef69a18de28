# Smoothers without R's shortcuts, alone and within backfitting.

exact_spline <- function(x, y, df) {
  smooth.spline(x, y, df = df + 1, all.knots = TRUE, control.spar = list(tol = 1e-9, high = 2.5))
}

direct_loess <- function(x, y, span, degree, weights = rep(1, length(x))) {
  loess(y ~ x, weights = weights, span = span, degree = degree, surface = "direct", statistics = "none")
}

# The matrix that takes the responses to the curve at `at`, once it is centred and given their mean.
centred_operator <- function(x, at, span, degree) {
  whole <- apply(diag(length(x)), 2, function(y) predict(direct_loess(x, y, span, degree), c(x, at)))
  whole <- sweep(whole, 2, colMeans(whole[seq_along(x), ]) - 1 / length(x))
  list(rows = whole[seq_along(x), ], at = whole[-seq_along(x), ])
}

# Local scoring, the plain way. `locals` has a span and a degree by column; `plain` is a formula.
backfit <- function(plain, locals, table, family) {
  y <- model.response(model.frame(plain, table))
  if (is.factor(y)) y <- as.integer(y) - 1
  design <- model.matrix(plain, table)
  curves <- matrix(0, nrow(table), length(locals))
  eta <- rep(family$linkfun(mean(y)), length(y))
  for (round in 1:1000) {
    mu <- family$linkinv(eta)
    w <- family$variance(mu)
    z <- eta + (y - mu) / w
    line <- lm.wfit(design, z - rowSums(curves), w)$fitted.values
    for (j in seq_along(locals)) {
      partial <- z - line - rowSums(curves[, -j, drop = FALSE])
      curve <- fitted(direct_loess(table[[names(locals)[j]]], partial, locals[[j]][1], locals[[j]][2], w))
      curves[, j] <- curve - mean(curve)
    }
    change <- max(abs(line + rowSums(curves) - eta))
    eta <- line + rowSums(curves)
    if (change < 1e-9) return(list(eta = eta, deviance = sum(family$dev.resids(y, mu, 1))))
  }
  stop("backfitting did not converge")
}
