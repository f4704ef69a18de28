# Cases that name the figures to expect, for answers that no model matrix gives.

# Each further argument is a reply().
replies <- function(name, data, ours, accuracy, ...) {
  record(name, data, ours, accuracy, list(replies = list(...)))
}

# `action` is the call under /models/{id}, or "model" for the fit's own reply. The names of
# `expected` are paths in the reply, where a list of objects counts as an object of lists.
reply <- function(action, body, expected) list(action = action, body = body, expected = expected)

# Each figure says which of the tolerances it is held to.
estimates <- function(values, se) list(kind = "estimate", values = figures(values), unit = figures(se))
standard_errors <- function(values) list(kind = "se", values = figures(values))
statistics <- function(values) list(kind = "statistic", values = figures(values))
degrees <- function(values) list(kind = "edf", values = figures(values), unit = 1)

under <- function(path, expected) setNames(expected, paste(path, names(expected), sep = "/"))

# Rows spread over the ranks of a column, with both of its ends.
rows_along <- function(table, column, count = 15) {
  table[order(table[[column]])[round(seq(1, nrow(table), length.out = count))], , drop = FALSE]
}
