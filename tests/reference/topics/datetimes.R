# A datetime is a number of days since 1970.

case("a line in a date", "economics", psavert ~ date)
case("a spline in a date", "economics", psavert ~ ns(date, 6))
case("knots given as dates", "economics", psavert ~ bs(date, knots = days(c("1980-01-01", "2005-06-15"))),
  ours = spec("psavert", term("spline", "date", knots = c("1980-01-01", "2005-06-15")))
)
case("a cut given as a date", "economics", uempmed ~ bins(date, days("2008-09-01")),
  ours = spec("uempmed", term("step", "date", cuts = I("2008-09-01"))),
  at = list(date = days("2008-09-01"))
)
case("a smooth of a date", "economics", uempmed ~ s(date, bs = "cr", k = 25))
case("a date held at its mean", "economics", uempmed ~ psavert + ns(date, 4))
case("a polynomial in zoned times", "readings", load ~ poly(time, 9), coefficients = FALSE)
case("a smooth of zoned times", "readings", load ~ s(time, bs = "cr", k = 20))
