# Terms that R has no call for, written the plain way, to be used in formulas.

bins <- function(x, cuts, closed = "left") cut(x, c(-Inf, cuts, Inf), right = closed == "right")

# Powers of x, then at each knot the truncated powers above the order of continuity.
pieces <- function(x, knots, degree = 3, continuity = -1, closed = "left") {
  beyond <- if (closed == "left") `>=` else `>`
  changes <- lapply(knots, function(knot) {
    outer(x - knot, (continuity + 1):degree, `^`) * beyond(x, knot)
  })
  do.call(cbind, c(list(outer(x, seq_len(degree), `^`)), changes))
}

quantile_knots <- function(x, count) unname(quantile(x, seq_len(count) / (count + 1)))

uniform_knots <- function(x, count) seq.int(min(x), max(x), length.out = count + 2)[1 + seq_len(count)]
