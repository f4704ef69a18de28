# Scores on new rows and on held-out folds, choices among candidates, and anova.

trees <- dataset("three_classes")

by_multinom <- function(formula) {
  function(rows) {
    model <- converged_multinom(formula, rows)
    function(others) predict(model, others, type = "probs")
  }
}

evaluated <- function(name, data, formula, learn, new, by, where = NULL, kept = TRUE) {
  predicted <- learn(dataset(data))(new[kept, ])
  expected <- expected_scores(new[kept, all.vars(formula)[1]], predicted, new[kept, by], "by")
  body <- Filter(length, list(data = new[unique(c(all.vars(formula), by))], by = by, where = where))
  replies(name, data, deparse1(formula), "exact", reply("evaluate", body, expected))
}

women <- transform(dataset("pima_test")[1:120, ], older = age > 30)
formula <- type ~ ns(bmi, 2) + glu
evaluated("scores of a classifier", "pima", formula, learner(formula, binomial()), women, "older")
formula <- type ~ npreg
evaluated("tied probabilities", "pima", formula, learner(formula, binomial()), women, "older")
formula <- bmi ~ ns(skin, 3) + type
evaluated("scores of the rows that pass", "pima", formula, learner(formula), women, "type",
  where = list(list(column = "skin", op = "<", value = 40)), kept = women$skin < 40
)
formula <- kind ~ ns(x, 3) + z
evaluated("scores of three classes", "three_classes", formula, by_multinom(formula), trees[1:100, ], "group")

by_column <- function(name, data, formula, learn) {
  table <- dataset(data)
  predicted <- held_out(learn(with_knots_of(formula, table)), table, table$fold)
  expected <- expected_scores(table[[all.vars(formula)[1]]], predicted, table$fold, "by_fold")
  body <- list(fold_column = "fold")
  replies(name, data, deparse1(formula), "exact", reply("cross-validate", body, expected))
}
logistic <- function(formula) learner(formula, binomial())

by_column("given folds", "folded_carseats", Sales ~ ns(Price, 4) + bs(Age, df = 5) + ShelveLoc, learner)
by_column("given folds of a classifier", "folded_pima", type ~ ns(age, 3) + glu, logistic)
by_column("given folds of three classes", "three_classes", kind ~ ns(x, 3) + group, by_multinom)

one_out <- function(name, data, formula, learn) {
  table <- dataset(data)
  predicted <- held_out(learn(with_knots_of(formula, table)), table, seq_len(nrow(table)))
  expected <- expected_scores(table[[all.vars(formula)[1]]], predicted)
  replies(name, data, deparse1(formula), "exact", reply("cross-validate", list(folds = "loo"), expected))
}

one_out("leave one out", "prestige", prestige ~ ns(income, 3) + poly(education, 2), learner)
one_out("leave one out of a classifier", "kyphosis", Kyphosis ~ poly(Age, 2) + Start, logistic)

# A natural spline extrapolates in R as it does here.
forward <- function(name, data, formula, learn, folds) {
  table <- dataset(data)
  table <- table[order(table$day), ]
  block <- findInterval(table$day, (nrow(table) * seq_len(folds)) %/% (folds + 1))
  predicted <- unlist(lapply(seq_len(folds), function(fold) {
    learn(formula)(table[block < fold, ])(table[block == fold, ])
  }))
  y <- table[block > 0, all.vars(formula)[1]]
  expected <- expected_scores(y, predicted, block[block > 0], "by_fold")
  body <- list(folds = folds, time_column = "day")
  replies(name, data, deparse1(formula), "exact", reply("cross-validate", body, expected))
}

forward("forward folds", "folded_carseats", Sales ~ ns(Price, 3) + ns(day, 2) + ShelveLoc, learner, 5)
forward("forward folds of a classifier", "folded_pima", type ~ ns(glu, 2) + bmi, logistic, 2)

# `template` is a formula with %s for the candidate.
search <- function(name, data, template, candidates, learn, cv = list(fold_column = "fold")) {
  table <- dataset(data)
  folds <- if (is.null(cv$fold_column)) seq_len(nrow(table)) else table$fold
  found <- sapply(candidates, function(value) {
    formula <- with_knots_of(as.formula(sprintf(template, value)), table)
    predicted <- held_out(learn(formula), table, folds)
    y <- table[[all.vars(formula)[1]]]
    if (is.factor(y)) scores(y, predicted)[["mean_deviance"]] else mean((y - predicted)^2)
  })
  ours <- list(formula = sprintf(template, deparse1(as.numeric(candidates))), cv = cv)
  replies(name, data, ours, "exact", reply("model", NA, under("terms/0/selection", list(
    scores = statistics(found), chosen = degrees(candidates[which.min(found)])
  ))))
}

search("a choice of df", "folded_carseats", "Sales ~ ns(Age, df=%s) + Price", 1:6, learner)
search("a logistic choice of degree", "folded_pima", "type ~ poly(age, %s) + glu", 1:4, logistic)
search("a choice by leaving one out", "prestige", "prestige ~ poly(income, %s)", 1:4, learner, list(folds = "loo"))

compared <- function(name, data, formulas, family = gaussian()) {
  models <- lapply(formulas, converged_glm, dataset(data), family)
  is_gaussian <- family$family == "gaussian"
  table <- do.call(anova, c(models, test = if (is_gaussian) "F" else "Chisq"))
  rows <- list(
    residual_df = table$`Resid. Df`, deviance = table$`Resid. Dev`, aic = sapply(models, AIC),
    df = table$Df, statistic = if (is_gaussian) table$F else abs(table$Deviance), p_value = table[[ncol(table)]]
  )
  record(name, data, deparse1(formulas[[1]]), "exact", list(
    comparison = list(formulas = sapply(formulas, deparse1), rows = lapply(rows, figures))
  ))
}

compared("F tests of polynomials", "gag", c(GAG ~ Age, GAG ~ poly(Age, 2), GAG ~ poly(Age, 5), GAG ~ poly(Age, 6)))
compared("F tests from large to small", "carseats", c(Sales ~ Price * ShelveLoc, Sales ~ Price + ShelveLoc, Sales ~ 1))
compared("a cubic within a spline", "prestige", c(prestige ~ poly(income, 3), prestige ~ bs(income, df = 5)))
compared("chi-square tests", "pima", c(type ~ glu, type ~ glu + age, type ~ glu + ns(age, 4)), binomial())
