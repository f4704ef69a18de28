# Requests to /predict and /partial-effect, each with the reply that R expects.

# Training rows, with each number's ends and each level among them, then the values in `at`.
points_inside <- function(fit, at) {
  count <- 5 + max(0, lengths(at))
  points <- fit$rows[round(seq(1, nrow(fit$rows), length.out = count)), , drop = FALSE]
  for (column in names(points)) {
    values <- fit$rows[[column]]
    if (column %in% fit$numbers) {
      points[[column]][c(1, 5)] <- range(values)
    } else {
      points[[column]] <- rep_len(sort(unique(values)), count)
    }
  }
  for (column in names(at)) points[[column]][5 + seq_along(at[[column]])] <- at[[column]]
  points
}

# The linear combinations `x` of the coefficients, with intervals.
curve <- function(fit, x, value = "prediction", scale = "link", level = 0.95, noise = 0) {
  kept <- !is.na(fit$beta)
  x <- x[, kept, drop = FALSE]
  eta <- drop(x %*% fit$beta[kept])
  se <- sqrt(rowSums((x %*% fit$cov[kept, kept]) * x))
  reach <- qt((1 + level) / 2, fit$df) * sqrt(se^2 + noise)
  # binomial()$linkinv is cut off near 0 and 1; plogis is not.
  logit <- scale == "response" && fit$family$link == "logit"
  inverse <- if (logit) plogis else if (scale == "link") identity else fit$family$linkinv
  slope <- if (logit) dlogis(eta) else if (scale == "link") 1 else abs(fit$family$mu.eta(eta))
  answer <- list(inverse(eta), slope * se, inverse(eta - reach), inverse(eta + reach))
  setNames(lapply(answer, figures), c(value, "se", "lower", "upper"))
}

centred <- function(fit, x, name) {
  x <- sweep(x, 2, colMeans(fit$design(fit$rows)))
  x[, !fit$owner %in% name] <- 0
  x
}

ask_intervals <- function(fit, points) {
  x <- fit$design(points)
  ask <- function(scale, interval, level, noise = 0) {
    list(
      body = list(data = as_request(fit, points), scale = scale, interval = interval, level = level),
      reply = curve(fit, x, scale = scale, level = level, noise = noise)
    )
  }
  list(
    ask("link", "confidence", 0.95),
    if (fit$family$family == "gaussian") {
      ask("response", "prediction", 0.9, fit$statistics$scale)
    } else {
      ask("response", "confidence", 0.9)
    }
  )
}

ask_contributions <- function(fit, points) {
  x <- fit$design(points)
  list(
    body = list(data = as_request(fit, points), contributions = TRUE),
    baseline = curve(fit, t(colMeans(fit$design(fit$rows))))[1:2],
    terms = sapply(names(fit$columns), simplify = FALSE, function(name) {
      curve(fit, centred(fit, x, name))[1:2]
    })
  )
}

ask_effects <- function(fit, points) {
  lapply(names(fit$columns), function(name) {
    list(
      body = list(term = name, at = as_request(fit, points[fit$columns[[name]]])),
      reply = curve(fit, centred(fit, fit$design(points), name), "effect")
    )
  })
}

# The whole model along the first term's column, other numbers at their means and other
# categories at their most common level.
ask_held <- function(fit, points) {
  along <- fit$columns[[1]]
  for (column in setdiff(names(points), along)) {
    values <- fit$rows[[column]]
    levels <- sort(unique(values))
    common <- levels[which.max(tabulate(match(values, levels)))]
    points[[column]] <- if (column %in% fit$numbers) mean(values) else common
  }
  list(list(
    body = list(
      term = names(fit$columns)[1], kind = "prediction", at = as_request(fit, points[along])
    ),
    reply = curve(fit, fit$design(points), "effect", scale = "response")
  ))
}

# Two rows: one with every number below its range, and one with every number above it.
ask_extrapolation <- function(fit, points) {
  if (!length(fit$numbers)) return(NULL)
  edge <- beyond <- points[c(1, 5), , drop = FALSE]
  tangent <- fit$design(edge)
  for (column in fit$numbers) {
    # Powers of two keep the steps exact, even beside 1e12.
    distance <- c(-1, 1) * 2^floor(log2(diff(edge[[column]]) / 4))
    beyond[[column]] <- edge[[column]] + distance
    tangent <- tangent + distance * inward_slope(fit, edge, column, -distance / 2^11)
  }
  designs <- list(linear = tangent, extend = fit$design(beyond), clamp = fit$design(edge))
  lapply(names(designs), function(mode) {
    list(
      body = list(
        data = as_request(fit, beyond), scale = "link", interval = "confidence", extrapolation = mode
      ),
      reply = curve(fit, designs[[mode]])
    )
  })
}

# A one-sided difference on five points, which is exact up to the fourth degree.
inward_slope <- function(fit, edge, column, step) {
  weights <- c(-25, 48, -36, 16, -3) / 12
  Reduce(`+`, lapply(0:4, function(i) {
    edge[[column]] <- edge[[column]] + i * step
    weights[i + 1] * fit$design(edge) / step
  }))
}
