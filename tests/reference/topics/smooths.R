# Cubic smooths, as mgcv::gam chooses them by REML.

case("one smooth", "gag", GAG ~ s(Age, bs = "cr", k = 20))
case("three knots", "gag", GAG ~ s(Age, bs = "cr", k = 3))
case("many knots", "gag", GAG ~ s(Age, bs = "cr", k = 80))
case("a skewed column", "prestige",
  prestige ~ s(income, bs = "cr", k = 10) + s(education, bs = "cr", k = 10)
)
case("a smooth that is a line", "carseats", Sales ~ s(Price, bs = "cr", k = 10) + ShelveLoc)
case("five smooths and a factor", "college",
  Outstate ~ s(Expend, bs = "cr", k = 12) + Private + s(Room.Board, bs = "cr", k = 10) +
    s(PhD, bs = "cr", k = 10) + s(perc.alumni, bs = "cr", k = 8) + s(Grad.Rate, bs = "cr", k = 10)
)
case("correlated columns", "correlated",
  y ~ s(a, bs = "cr", k = 15) + s(skewed, bs = "cr", k = 15) + s(c, bs = "cr", k = 10) +
    s(idle, bs = "cr", k = 10)
)
case("a smooth beside a spline", "correlated", y ~ ns(skewed, 4) + s(a, bs = "cr", k = 15) + c)
case("k cut to the distinct values", "awkward", y ~ s(dose, bs = "cr", k = 13) + s(u, bs = "cr", k = 12),
  ours = "y ~ s(dose, k=30) + s(u, k=12)", warnings = "basis_reduced"
)

logistic <- function(...) case(..., family = binomial())

logistic("logistic on correlated columns", "correlated",
  event ~ s(a, bs = "cr", k = 12) + s(skewed, bs = "cr", k = 12) + s(c, bs = "cr", k = 8) +
    s(idle, bs = "cr", k = 8)
)
logistic("logistic with three smooths", "pima",
  type ~ s(glu, bs = "cr", k = 8) + s(age, bs = "cr", k = 8) + s(ped, bs = "cr", k = 8) + bmi
)
logistic("logistic on 10,000 rows", "default",
  default ~ s(balance, bs = "cr", k = 10) + s(income, bs = "cr", k = 10) + student
)
logistic("81 children", "kyphosis", Kyphosis ~ s(Age, bs = "cr", k = 8) + s(Start, bs = "cr", k = 8))
logistic("80 binary rows", "few_binary", event ~ s(x, bs = "cr", k = 10))
logistic("80 binary rows and two smooths", "few_binary_again",
  event ~ s(x, bs = "cr", k = 10) + s(z, bs = "cr", k = 10)
)
logistic("a rare event", "rare", event ~ s(x, bs = "cr", k = 10) + s(z, bs = "cr", k = 10))
