# Derived columns, filters, and effects as differences from a point.

with_features <- function(formula, ...) list(formula = formula, features = list(...))
feature <- function(op, column, ...) list(op = op, column = column, ...)
filtered <- function(formula, ...) list(formula = formula, where = list(...))
condition <- function(column, op, value) list(column = column, op = op, value = value)

# We extrapolate along the feature, and the oracle along the raw column.
derived <- function(..., without = NULL) case(..., without = c("extrapolation", without))

derived("a spline of a log", "prestige", prestige ~ ns(log(income), 3) + sqrt(women),
  term_names = c("log(income)", "sqrt(women)"), without = "held"
)
derived("a smooth of a log", "gag", GAG ~ s(log1p(Age), bs = "cr", k = 10), term_names = "log1p(Age)")
derived("a log as the response", "gag", log(GAG) ~ ns(Age, 3), warnings = "transformed_response")
derived("a power", "carseats", Sales ~ Age + I(Price^2),
  ours = with_features("Sales ~ Age + squared", squared = feature("power", "Price", exponent = 2)),
  term_names = c("Age", "squared")
)
derived("a ratio and a clip", "carseats", Sales ~ I(Price / CompPrice) + pmin(pmax(Age, 35), 70),
  ours = with_features("Sales ~ markup + capped",
    markup = feature("ratio", "Price", by = "CompPrice"), capped = feature("clip", "Age", min = 35, max = 70)
  ),
  term_names = c("markup", "capped")
)
derived("merged levels", "carseats", Sales ~ I(ShelveLoc != "Good") + Price,
  ours = with_features("Sales ~ shelf + Price",
    shelf = feature("map", "ShelveLoc", levels = list(Bad = "Other", Medium = "Other"))
  ),
  term_names = c("shelf", "Price")
)

case("knots come from the rows that pass", "carseats", Sales ~ ns(Price, 3) + US,
  ours = filtered("Sales ~ ns(Price, 3) + US", condition("Price", ">=", 100), condition("Urban", "==", "Yes")),
  where = Price >= 100 & Urban == "Yes"
)
case("a filter removes the first level", "penguins", body_mass_g ~ species + sex + flipper_length_mm,
  ours = filtered(
    "body_mass_g ~ species + sex + flipper_length_mm", condition("species", "in", c("Gentoo", "Chinstrap"))
  ),
  where = species != "Adelie", warnings = "rows_dropped"
)
case("a missing value does not pass", "penguins", body_mass_g ~ species,
  ours = filtered("body_mass_g ~ species", condition("sex", "!=", "male")), where = sex != "male"
)

relative <- function(name, data, formula, column, origin, family = gaussian()) {
  fit <- fit_model(formula, dataset(data), family)
  points <- from <- points_inside(fit, list())
  from[[column]][] <- origin
  difference <- curve(fit, fit$design(points) - fit$design(from), "effect")
  expected <- list(effect = estimates(difference$effect, difference$se), se = standard_errors(difference$se))
  if (family$link == "logit") {
    ratios <- lapply(difference[c("effect", "lower", "upper")], function(log) {
      estimates(exp(log), exp(log) * difference$se)
    })
    expected <- c(expected, setNames(ratios, c("ratio", "ratio_lower", "ratio_upper")))
  }
  body <- list(term = column, at = points[column], relative_to = origin)
  replies(name, data, deparse1(formula), fit$accuracy, reply("partial-effect", body, expected))
}

relative("a difference from a value", "carseats", Sales ~ ns(Price, 4) + ShelveLoc, "Price", 110)
relative("a difference from a level", "carseats", Sales ~ ns(Price, 4) + ShelveLoc, "ShelveLoc", "Medium")
relative("odds ratios along a spline", "pima", type ~ ns(age, 3) + glu, "age", 30, binomial())
relative("odds ratios along a smooth", "pima", type ~ s(age, bs = "cr", k = 8) + glu, "age", 30, binomial())
relative("odds ratios of a factor", "births", low ~ factor(race) + lwt, "race", 2, binomial())
