# Scores from their definitions, and cross-validation by fitting every fold from scratch.

# `predicted` has a row for each of `y`: a mean, a probability, or one for each class.
scores <- function(y, predicted) {
  if (!is.factor(y)) {
    error <- y - predicted
    return(c(
      rows = length(y), mean_deviance = mean(error^2), mse = mean(error^2),
      rmse = sqrt(mean(error^2)), mae = mean(abs(error)),
      r_squared = 1 - sum(error^2) / sum((y - mean(y))^2)
    ))
  }
  p <- if (nlevels(y) == 2) cbind(1 - predicted, predicted) else predicted
  truth <- outer(as.integer(y), seq_len(nlevels(y)), `==`)
  counted <- if (nlevels(y) == 2) 2 else seq_len(nlevels(y))
  areas <- vapply(counted, function(class) {
    hit <- truth[, class]
    wilcox.test(p[hit, class], p[!hit, class], exact = FALSE)$statistic / sum(hit) / sum(!hit)
  }, 0)
  c(
    rows = length(y), mean_deviance = -2 * mean(log(p[truth])), log_loss = -mean(log(p[truth])),
    accuracy = mean(max.col(p, "first") == as.integer(y)), auc = mean(areas),
    brier = sum((truth - p)[, counted]^2) / length(y)
  )
}

# The scores pooled; and, under `path`, in each of the `groups`.
expected_scores <- function(y, predicted, groups = NULL, path = NULL) {
  predicted <- unname(as.matrix(predicted))
  pooled <- lapply(scores(y, drop(predicted)), statistics)
  if (is.null(path)) return(pooled)
  each <- sapply(split(seq_along(y), groups), function(at) scores(y[at], predicted[at, ]))
  c(pooled, under(path, lapply(asplit(each, 1), statistics)))
}

# `learn(rows)` gives a function that predicts other rows.
learner <- function(formula, family = gaussian()) {
  function(rows) {
    model <- converged_glm(formula, rows, family)
    function(others) predict(model, others, type = "response")
  }
}

held_out <- function(learn, table, folds) {
  parts <- lapply(split(seq_along(folds), folds), function(at) {
    as.matrix(learn(table[-at, ])(table[at, ]))
  })
  do.call(rbind, parts)[order(order(folds)), ]
}

# Our folds keep the knots of the full data, so the formula does too.
with_knots_of <- function(formula, table) {
  fixed <- attr(terms(model.frame(formula, table)), "predvars")
  sum <- Reduce(function(a, b) call("+", a, b), as.list(fixed)[-(1:2)])
  as.formula(call("~", formula[[2]], sum))
}
