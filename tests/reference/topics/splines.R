# Regression splines, with coefficients in the bases of R's bs() and ns().

age <- dataset("gag")$Age
on_age <- function(type, ...) spec("GAG", term(type, "Age", ...))

case("bs by df", "gag", GAG ~ bs(Age, df = 7))
case("bs by knots", "gag", GAG ~ bs(Age, knots = c(1, 4, 11)))
case("bs with no knots", "gag", GAG ~ bs(Age, df = 3))
for (degree in c(1, 2, 5)) {
  case(paste("bs of degree", degree), "gag", GAG ~ bs(Age, df = degree + 3, degree = degree),
    ours = on_age("spline", n_knots = 3, degree = degree)
  )
}
case("bs on uniform knots", "gag", GAG ~ bs(Age, knots = uniform_knots(age, 3)),
  ours = on_age("spline", df = 6, placement = "uniform")
)
case("bs with its boundary outside the data", "gag", GAG ~ bs(Age, df = 6, Boundary.knots = c(-2, 20)),
  ours = on_age("spline", df = 6, boundary = c(-2, 20))
)
suppressWarnings(case("bs with its boundary inside the data", "gag",
  GAG ~ bs(Age, df = 5, Boundary.knots = c(0.5, 15)),
  ours = on_age("spline", df = 5, boundary = c(0.5, 15))
))
for (degree in c(1, 3)) {
  case(paste("truncated powers of degree", degree), "gag", GAG ~ pieces(Age, c(2, 8), degree, degree - 1),
    ours = on_age("spline", knots = c(2, 8), degree = degree, basis = "truncated_power")
  )
}

for (df in c(1, 2, 6)) {
  case(paste("ns of df", df), "gag", GAG ~ ns(Age, df), sprintf("GAG ~ ns(Age, %d)", df))
}
case("ns by knots", "gag", GAG ~ ns(Age, knots = c(1, 4, 11)))
case("ns on uniform knots", "gag", GAG ~ ns(Age, knots = uniform_knots(age, 3)),
  ours = on_age("natural_spline", n_knots = 3, placement = "uniform")
)
case("ns with its boundary inside the data", "gag", GAG ~ ns(Age, 4, Boundary.knots = c(0.5, 15)),
  ours = on_age("natural_spline", df = 4, boundary = c(0.5, 15))
)
case("ns with its boundary outside the data", "gag", GAG ~ ns(Age, 4, Boundary.knots = c(-2, 20)),
  ours = on_age("natural_spline", df = 4, boundary = c(-2, 20))
)
case("splines beside a factor", "college",
  Outstate ~ ns(Expend, 5) + Private + bs(PhD, df = 5) + ns(Room.Board, 3)
)
