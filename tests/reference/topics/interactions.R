# Interactions, coded as R codes them.

# With all its lower terms present, we share a fit out among the terms with the numeric columns
# centred, and R with them raw. The coefficients, tests and predictions are the same.
centred_parts <- c("contributions", "effects")
# The oracle's tangent is for one column at a time.
two_numbers <- "extrapolation"

case("a line by a factor", "carseats", Sales ~ Price * ShelveLoc, without = centred_parts)
case("two lines", "carseats", Sales ~ Price * Age + US, without = c(centred_parts, two_numbers))
case("a product alone", "carseats", Sales ~ Price:Age, without = two_numbers)
case("a product with one main effect", "carseats", Sales ~ Price + Price:Age, without = two_numbers)
case("a slope for each level", "carseats", Sales ~ ShelveLoc + ShelveLoc:Price)
case("slopes with one intercept", "carseats", Sales ~ Price:ShelveLoc)
case("slopes against the first level's", "carseats", Sales ~ Price + Price:ShelveLoc)
case("a factor by a factor", "carseats", Sales ~ ShelveLoc * US)
case("a factor within a factor", "carseats", Sales ~ US + US:ShelveLoc)
case("cells alone", "carseats", Sales ~ US:ShelveLoc, warnings = "aliased")
case("an empty cell", "penguins", body_mass_g ~ species * island, warnings = c("aliased", "rows_dropped"))
case("three ways", "carseats", Sales ~ Price * ShelveLoc * US, without = centred_parts)
case("three ways with two numbers", "carseats", Sales ~ Price * Age * US,
  without = c(centred_parts, two_numbers)
)
case("three ways without the pairs", "carseats", Sales ~ Price + US + ShelveLoc + Price:US:ShelveLoc,
  warnings = "aliased"
)
# In the other order, R takes Price:Age for a main effect of Price and omits the first level's slope.
case("slopes beside another product", "carseats", Sales ~ Price:ShelveLoc + Price:Age, without = two_numbers)
case("a natural spline by a factor", "college", Outstate ~ ns(PhD, 3) * Private, without = centred_parts)
case("a spline for each level", "carseats", Sales ~ US + US:bs(Price, df = 4))
case("a natural spline for each level", "carseats", Sales ~ US + US:ns(Price, 3))
case("a polynomial by a factor", "carseats", Sales ~ poly(Price, 2, raw = TRUE) * US,
  ours = "Sales ~ poly(Price, 2) * US", without = centred_parts
)
case("two splines", "carseats", Sales ~ ns(Price, 2) * ns(Age, 3), without = c(centred_parts, two_numbers))
case("logistic", "births", low ~ lwt * smoke + age, family = binomial(), without = centred_parts)
case("effects are those of centred columns", "carseats",
  Sales ~ scale(Price, scale = FALSE) * scale(Age, scale = FALSE),
  ours = "Sales ~ Price * Age", without = c("terms", "coefficients", two_numbers)
)
