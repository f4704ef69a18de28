# The `terms` and `coefficients` of a model's reply.

summarize_terms <- function(fit) {
  lapply(names(fit$columns), function(name) {
    own <- which(fit$owner == name & !is.na(fit$beta))
    knots <- fit$knots[[name]]
    Filter(length, c(
      list(name = name, edf = fit$edf[[name]], knots = if (length(knots)) I(unname(knots))),
      if (length(own) && !name %in% fit$penalized) wald_test(fit, own)
    ))
  })
}

wald_test <- function(fit, own) {
  cov <- fit$cov[own, own, drop = FALSE]
  z <- fit$beta[own] / sqrt(diag(cov))
  chi_square <- sum(z * solve(cov2cor(cov), z))
  list(
    statistic = if (is.finite(fit$df)) chi_square / length(own) else chi_square,
    p_value = pf(chi_square / length(own), length(own), fit$df, lower.tail = FALSE)
  )
}

summarize_coefficients <- function(fit) {
  plain <- !fit$owner %in% fit$penalized
  estimate <- fit$beta[plain]
  se <- sqrt(diag(fit$cov))[plain]
  list(
    term = I(ifelse(is.na(fit$owner), "(Intercept)", fit$owner)[plain]),
    estimate = figures(estimate), se = figures(se), statistic = figures(estimate / se),
    p_value = figures(2 * pt(-abs(estimate / se), fit$df))
  )
}
