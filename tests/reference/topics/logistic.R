# Logistic regression, for every way to name an event and every unpenalized term.

logistic <- function(...) case(..., family = binomial())

logistic("two levels", "pima", type ~ glu + ns(age, 3) + bs(bmi, df = 4))
logistic("zeros and ones", "births", low ~ lwt + factor(race) + smoke)
logistic("a boolean", "births", smoke ~ poly(age, 2, raw = TRUE), "smoke ~ poly(age, 2)")
logistic("above a threshold", "carseats", I(Sales > 8) ~ ns(Price, 3) + ShelveLoc)
logistic("the first level as the event", "pima", I(type == "No") ~ glu,
  ours = spec(list(column = "type", positive = "No"), term("linear", "glu"))
)
logistic("one level of three", "carseats", I(ShelveLoc == "Good") ~ bins(Sales, c(7, 10)),
  ours = spec(list(column = "ShelveLoc", positive = "Good"), term("step", "Sales", cuts = c(7, 10)))
)
logistic("broken lines", "pima", type ~ pieces(age, c(30, 45), 1, 0),
  ours = spec("type", term("piecewise", "age", knots = c(30, 45), degree = 1, continuity = 0)),
  coefficients = FALSE
)
logistic("tiny probabilities without separation", "default", default ~ ns(balance, 3) + student + income)
logistic("a rare event", "rare", event ~ ns(x, 4) + z)
logistic("80 rows", "few_binary", event ~ bs(x, df = 4) + z)

logistic("a level with no events", "separated", event ~ z + group,
  prior = "group", warnings = "separation"
)
logistic("a level with no events beside a spline", "separated", event ~ group + ns(z, 3),
  prior = "group", warnings = "separation"
)
logistic("a line that separates", "separated", sure ~ x, prior = "x", warnings = "separation")
logistic("a spline that separates", "separated", sure ~ ns(x, 3), prior = "x", warnings = "separation")
