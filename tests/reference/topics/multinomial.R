# Several classes: nnet::multinom, and mgcv's multinom family for smooths.

# `x` holds each later class's model matrix, over all of the coefficients.
class_replies <- function(points, classes, x, beta, cov) {
  eta <- cbind(0, sapply(x, `%*%`, beta))
  p <- exp(eta) / rowSums(exp(eta))
  se <- function(gradient) sqrt(rowSums((gradient %*% cov) * gradient))
  x <- c(list(0 * x[[1]]), x)
  average <- Reduce(`+`, lapply(seq_along(x), function(j) p[, j] * x[[j]]))
  spread <- lapply(seq_along(x), function(j) se(p[, j] * (x[[j]] - average)))
  chances <- Map(estimates, asplit(p, 2), spread)
  reply("predict", list(data = points, interval = "confidence"), c(
    under("probabilities", setNames(chances, classes)),
    under("se", setNames(lapply(spread, standard_errors), classes))
  ))
}

# `centred` holds each later class's centred matrix, zero but for the term's columns.
effect_replies <- function(column, points, classes, centred, beta, cov) {
  se <- lapply(centred, function(x) sqrt(rowSums((x %*% cov) * x)))
  effects <- Map(function(x, se) estimates(x %*% beta, se), centred, se)
  reply("partial-effect", list(term = column, at = points[column]), c(
    under("effect", setNames(effects, classes[-1])),
    under("se", setNames(lapply(se, standard_errors), classes[-1]))
  ))
}

unpenalized <- function(name, data, formula) {
  table <- na.omit(dataset(data)[all.vars(formula)])
  model <- converged_multinom(formula, table)
  beta <- c(t(coef(model)))
  cov <- solve(model$Hessian)
  se <- sqrt(diag(cov))
  design <- model.matrix(formula, table)
  column <- all.vars(formula)[2]
  at <- rownames(rows_along(table, column, 7))
  each_class <- function(x) lapply(asplit(diag(length(model$lev) - 1), 1), function(row) t(row) %x% x)
  centred <- sweep(scale(design, scale = FALSE), 2, attr(design, "assign") == 1, `*`)
  replies(
    name, data, deparse1(formula), "exact",
    reply("model", NA, list(
      "statistics/deviance" = statistics(deviance(model)), "statistics/aic" = statistics(AIC(model)),
      "statistics/edf" = degrees(model$edf),
      "coefficients/estimate" = estimates(beta, se), "coefficients/se" = standard_errors(se)
    )),
    class_replies(table[at, -1, drop = FALSE], model$lev, each_class(design[at, ]), beta, cov),
    effect_replies(column, table[at, ], model$lev, each_class(centred[at, ]), beta, cov)
  )
}

unpenalized("lines", "carseats", ShelveLoc ~ Sales + Price + US)
unpenalized("a spline and a factor", "three_classes", kind ~ ns(x, 4) + z + group)
unpenalized("an interaction", "three_classes", kind ~ x + group * z)
unpenalized("five classes", "three_classes", fold ~ bs(x, df = 4) + kind)

smooth <- function(name, data, formula) {
  table <- dataset(data)[all.vars(formula)]
  classes <- levels(table[[1]])
  table[[1]] <- as.integer(table[[1]]) - 1
  formulas <- c(formula, rep(list(formula[-2]), length(classes) - 2))
  model <- gam(formulas, family = multinom(length(classes) - 1), data = table, method = "REML")
  column <- all.vars(formula)[2]
  points <- rows_along(table[-1], column, 7)
  design <- predict(model, points, type = "lpmatrix")
  only <- function(kept) sweep(design, 2, seq_len(ncol(design)) %in% kept, `*`)
  # This family's logLik() is off by a constant.
  chances <- predict(model, type = "response")
  deviance <- -2 * sum(log(chances[cbind(seq_len(nrow(table)), table[[1]] + 1)]))
  own <- Filter(function(each) each$term == column, model$smooth)
  centred <- lapply(own, function(each) only(each$first.para:each$last.para))
  replies(
    name, data, deparse1(formula), "reml",
    reply("model", NA, list(
      "statistics/deviance" = statistics(deviance), "statistics/edf" = degrees(sum(model$edf))
    )),
    class_replies(points, classes, lapply(attr(design, "lpi"), only), coef(model), model$Vp),
    effect_replies(column, points, classes, centred, coef(model), model$Vp)
  )
}

smooth("a smooth", "three_classes", kind ~ s(x, bs = "cr", k = 10) + group)
smooth("two smooths", "three_classes", kind ~ s(x, bs = "cr", k = 10) + s(z, bs = "cr", k = 6))
