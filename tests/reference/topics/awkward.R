# Hard arithmetic, tied knots, aliasing and missing values. Where R itself would lose digits, it is
# given the column shifted or rescaled.

case("degree 15", "awkward", y ~ poly(u, 15), coefficients = FALSE)
case("degree 15 on a skewed column", "gag", GAG ~ poly(Age, 15), coefficients = FALSE)
case("a line near 1e12", "awkward", y ~ I(huge - 1e12), "y ~ huge", coefficients = FALSE)
case("a quartic near 1e12", "awkward", y ~ poly(huge - 1e12, 4), "y ~ poly(huge, 4)", coefficients = FALSE)
case("bs near 1e12", "awkward", y ~ bs(huge, df = 6))
case("a smooth near 1e12", "awkward", y ~ s(huge, bs = "cr", k = 12))
case("logistic near 1e12", "awkward", event ~ ns(huge, 4), family = binomial())
case("a cubic near 1e-9", "awkward", y ~ poly(tiny, 3, raw = TRUE) + group, "y ~ poly(tiny, 3) + group")
case("bs near 1e-9", "awkward", y ~ bs(tiny, df = 6))
case("a smooth near 1e-9", "awkward", y ~ s(tiny, bs = "cr", k = 12))
case("a response near 1e-9", "awkward", tiny ~ ns(y, 3))

sparse <- dataset("awkward")$sparse
merged <- Filter(function(knot) knot > 0, quantile_knots(sparse, 7))
case("ns on mostly zeros", "awkward", y ~ ns(sparse, knots = merged) + u, "y ~ ns(sparse, 8) + u",
  warnings = "basis_reduced"
)
case("a smooth of mostly zeros", "awkward", y ~ s(sparse, bs = "cr", k = 10) + s(u, bs = "cr", k = 10))

aliased <- function(...) case(..., warnings = "aliased")

aliased("a large copy after its source", "awkward", y ~ u + copy + dose)
aliased("a small copy after its source", "awkward", y ~ copy + u + dose)
aliased("a factor inside an earlier one", "awkward", y ~ group + half)
aliased("a factor that refines an earlier one", "awkward", y ~ half + group)
aliased("a polynomial after its own line", "awkward", y ~ u + poly(u, 3, raw = TRUE), "y ~ u + poly(u, 3)")
aliased("a spline after its own line", "awkward", y ~ u + ns(u, 4))
aliased("a copy in a logistic model", "awkward", event ~ u + copy + group, family = binomial())

dropped <- function(...) case(..., warnings = "rows_dropped")

dropped("missing responses", "hitters", Salary ~ ns(Years, 4) + bs(CHits, df = 5) + Division)
dropped("missing numbers and levels", "penguins", body_mass_g ~ ns(bill_length_mm, 4) + sex + species)
dropped("missing classes", "penguins", sex ~ ns(bill_depth_mm, 3) + body_mass_g, family = binomial())
dropped("a smooth with missing rows", "hitters",
  Salary ~ s(CRBI, bs = "cr", k = 10) + s(Hits, bs = "cr", k = 10)
)
