# lm, glm and gam fits, brought to one shape:
#   design(points)  the model matrix       owner       each of its columns' term; NA for the intercept
#   beta, cov       aliased ones are NA    df          of the t distribution; Inf for a known scale
#   penalized       names of such terms    knots, edf  by term
#   residuals       Pearson's

# `prior` names the terms that separate the classes, and so get the service's prior.
fit_model <- function(formula, table, family = gaussian(), prior = NULL, term_names = NULL) {
  rows <- na.omit(table[intersect(all.vars(formula), names(table))])
  labels <- attr(terms(formula), "term.labels")
  reads <- lapply(labels, function(label) intersect(all.vars(str2lang(label)), names(table)))
  columns <- unique(unlist(reads))
  stems <- vapply(reads, paste, "", collapse = ":")
  repeats <- ave(seq_along(stems), stems, FUN = seq_along)
  if (is.null(term_names)) term_names <- ifelse(repeats == 1, stems, paste0(stems, "_", repeats))
  smooth <- startsWith(labels, "s(")

  fit <- if (any(smooth)) {
    by_reml(formula, rows, family, term_names[!smooth], term_names[smooth])
  } else {
    by_likelihood(formula, rows, family, term_names)
  }
  is_factor <- function(column) any(grepl(paste0("factor(", column), labels, fixed = TRUE))
  numbers <- vapply(rows[columns], is.numeric, TRUE) & !vapply(columns, is_factor, TRUE)
  fit <- c(fit, list(
    rows = rows[columns], family = family, columns = setNames(reads, term_names),
    numbers = columns[numbers], time_formats = attr(table, "time_formats")
  ))
  if (length(prior)) with_prior(fit, prior) else fit
}

by_likelihood <- function(formula, rows, family, term_names) {
  gaussian <- family$family == "gaussian"
  model <- if (gaussian) lm(formula, rows) else converged_glm(formula, rows, family)
  right_side <- delete.response(terms(model))
  owner <- c(NA, term_names)[attr(model.matrix(model), "assign") + 1]
  statistics <- list(
    deviance = deviance(model), null_deviance = deviance(glm(update(formula, . ~ 1), family, rows)),
    edf = model$rank, residual_df = model$df.residual, scale = if (gaussian) sigma(model)^2 else 1,
    log_likelihood = c(logLik(model)), aic = AIC(model), bic = BIC(model)
  )
  statistics$deviance_explained <- 1 - statistics$deviance / statistics$null_deviance
  if (gaussian) {
    report <- summary(model)
    f <- unname(report$fstatistic)
    statistics <- c(statistics, list(
      r_squared = report$r.squared, adjusted_r_squared = report$adj.r.squared,
      f_statistic = f[1], f_p_value = pf(f[1], f[2], f[3], lower.tail = FALSE)
    ))
  }
  list(
    design = function(points) {
      # bs() warns of every point beyond its boundary, and we ask about those on purpose.
      model.matrix(right_side, suppressWarnings(model.frame(right_side, points, xlev = model$xlevels)))
    },
    owner = owner, beta = coef(model), cov = vcov(model), response = model$y,
    residuals = residuals(model, "pearson"),
    df = if (gaussian) model$df.residual else Inf, accuracy = "exact", statistics = statistics,
    edf = tapply(!is.na(coef(model)), owner, sum),
    knots = setNames(lapply(model$model, attr, "knots")[labels(terms(model))], term_names)
  )
}

# glm's covariance uses the weights from before its last step, so it is restarted at its answer.
# A smaller `epsilon` would also stop it from seeing aliased columns.
converged_glm <- function(formula, rows, family, ...) {
  start <- NULL
  for (round in 1:12) {
    model <- suppressWarnings(do.call(glm, list(formula, family, rows, start = start, ...)))
    start <- replace(coef(model), is.na(coef(model)), 0)
  }
  model
}

by_reml <- function(formula, rows, family, plain_names, smooth_names) {
  model <- gam(formula, family, rows, method = "REML")
  stopifnot(model$outer.info$conv == "full convergence")
  widths <- vapply(model$smooth, function(smooth) smooth$last.para - smooth$first.para + 1, 0)
  owner <- c(c(NA, plain_names)[model$assign + 1], rep(smooth_names, widths))
  list(
    design = function(points) predict(model, points, type = "lpmatrix"),
    owner = owner, beta = coef(model), cov = model$Vp, penalized = smooth_names,
    residuals = residuals(model, "pearson"),
    df = if (model$scale.estimated) model$df.residual else Inf, accuracy = "reml",
    statistics = list(
      deviance = model$deviance, null_deviance = model$null.deviance, edf = sum(model$edf),
      residual_df = model$df.residual, scale = model$sig2
    ),
    edf = tapply(model$edf, owner, sum),
    knots = setNames(lapply(model$smooth, `[[`, "xp"), smooth_names)
  )
}

# The posterior mode of a logistic model under Normal(0, 2.5^2) priors: on each level's distance
# from the mean of the levels for a factor, and otherwise on the centred effect's root mean square.
with_prior <- function(fit, term_names) {
  x <- fit$design(fit$rows)
  precision <- matrix(0, ncol(x), ncol(x))
  for (name in term_names) {
    own <- which(fit$owner == name)
    block <- x[, own, drop = FALSE]
    precision[own, own] <- if (fit$columns[[name]] %in% fit$numbers) {
      crossprod(scale(block, scale = FALSE)) / nrow(x) / 2.5^2
    } else {
      crossprod(scale(unique(block), scale = FALSE)) / 2.5^2
    }
  }
  beta <- numeric(ncol(x))
  for (iteration in 1:100) {
    mu <- plogis(drop(x %*% beta))
    information <- crossprod(x, mu * (1 - mu) * x) + precision
    step <- drop(solve(information, crossprod(x, fit$response - mu) - precision %*% beta))
    beta <- beta + step
  }
  stopifnot(max(abs(step)) < 1e-10)
  fit$beta <- beta
  fit$cov <- solve(information)
  fit$edf <- NULL
  fit$statistics <- list(deviance = sum(binomial()$dev.resids(fit$response, mu, 1)))
  fit
}

# nnet stops when the likelihood barely moves, short of our tolerance, so Newton's steps follow.
converged_multinom <- function(formula, rows) {
  refit <- function(...) do.call(nnet::multinom, list(formula, rows, Hess = TRUE, trace = FALSE, ...))
  model <- refit(maxit = 1000)
  x <- model.matrix(formula, rows)
  for (round in 1:3) {
    beta <- t(coef(model)) + solve(model$Hessian, c(crossprod(x, residuals(model)[, -1])))
    model <- refit(Wts = c(rbind(0, cbind(0, beta))), maxit = 0)
  }
  model
}
