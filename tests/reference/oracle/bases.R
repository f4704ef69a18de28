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

waves <- function(x, period, harmonics) {
  angles <- outer(2 * pi * x / period, seq_len(harmonics))
  cbind(sin(angles), cos(angles))[, order(rep(seq_len(harmonics), 2))]
}

# Haar's wavelets themselves, each +1 then -1, over the range `ends`.
haar <- function(x, ends, levels) {
  u <- pmin(pmax((x - ends[1]) / diff(ends), 0), 1 - 1e-12)
  do.call(cbind, lapply(2^(seq_len(levels) - 1), function(count) {
    outer(u * count, seq_len(count) - 1, function(t, k) (floor(t) == k) * ifelse(t - k < 0.5, 1, -1))
  }))
}
