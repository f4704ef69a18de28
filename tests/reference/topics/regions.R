# Steps and piecewise polynomials. Cuts and knots fall on values in the data, so `closed` matters.

age <- dataset("carseats")$Age
for (closed in c("left", "right")) {
  case(paste("steps closed", closed), "carseats", Sales ~ bins(Age, c(40, 65), closed),
    ours = spec("Sales", term("step", "Age", cuts = c(40, 65), closed = closed)),
    at = list(Age = c(40, 65))
  )
  case(paste("steps at quantiles closed", closed), "carseats",
    Sales ~ bins(Age, quantile_knots(age, 4), closed),
    ours = spec("Sales", term("step", "Age", bins = 5, closed = closed)),
    at = list(Age = quantile_knots(age, 4))
  )
  case(paste("cubics that jump, closed", closed), "carseats",
    Sales ~ pieces(Age, c(40, 65), closed = closed),
    ours = spec("Sales", term("piecewise", "Age", knots = c(40, 65), closed = closed)),
    at = list(Age = c(40, 65)), coefficients = FALSE
  )
}
case("uniform steps", "carseats", Sales ~ bins(Age, uniform_knots(age, 4)),
  ours = spec("Sales", term("step", "Age", bins = 5, placement = "uniform")), at = list(Age = 36)
)

# cut() would choose new breaks for new points, so its breaks are written out, and checked.
as_cut <- function(x, count) {
  breaks <- uniform_knots(x, count - 1)
  stopifnot(as.integer(bins(x, breaks, "right")) == as.integer(cut(x, count)))
  breaks
}
age_breaks <- as_cut(age, 5)
case("cut", "carseats", Sales ~ bins(Age, age_breaks, "right"), "Sales ~ cut(Age, 5)",
  at = list(Age = c(36, 47))
)
dose_breaks <- as_cut(dataset("awkward")$dose, 4)
case("cut with breaks at decimal values", "awkward", y ~ bins(dose, dose_breaks, "right"),
  ours = "y ~ cut(dose, 4)", at = list(dose = c(0.3, 0.6, 0.9))
)

for (degree in 1:4) {
  for (continuity in seq_len(degree) - 1) {
    case(sprintf("degree %d with continuity %d", degree, continuity), "gag",
      GAG ~ pieces(Age, c(2, 8), degree, continuity),
      ours = spec("GAG", term("piecewise", "Age", knots = c(2, 8), degree = degree, continuity = continuity)),
      at = list(Age = c(2, 8)), coefficients = FALSE
    )
  }
}
gag_age <- dataset("gag")$Age
case("lines that jump at quantiles", "gag", GAG ~ pieces(Age, quantile_knots(gag_age, 3), 1),
  ours = spec("GAG", term("piecewise", "Age", n_knots = 3, degree = 1)), coefficients = FALSE
)
case("parabolas on uniform knots", "gag", GAG ~ pieces(Age, uniform_knots(gag_age, 2), 2, 0),
  ours = spec("GAG", term("piecewise", "Age", n_knots = 2, degree = 2, continuity = 0, placement = "uniform")),
  coefficients = FALSE
)
