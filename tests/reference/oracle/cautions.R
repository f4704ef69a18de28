# The warnings that R's own residuals call for.

# Where a column puts the rows in order, a first autocorrelation that is neither slight nor chance.
serial_warning <- function(rows, residuals) {
  if (all(vapply(Filter(is.numeric, rows), is.unsorted, TRUE))) return(NULL)
  correlation <- acf(residuals, 1, plot = FALSE)$acf[2]
  if (correlation > 0.1 && Box.test(residuals)$p.value < 2 * pnorm(-3)) "autocorrelated"
}

dispersion_warning <- function(model) {
  is_counted <- model$family$family == "poisson" || is.matrix(model.response(model$model))
  pearson <- sum(residuals(model, "pearson")^2)
  is_sure <- pchisq(pearson, model$df.residual, lower.tail = FALSE) < 1e-3
  if (is_counted && is_sure && pearson > 1.2 * model$df.residual) "overdispersed"
}
