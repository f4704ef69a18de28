# Lines, factors and polynomials, by least squares.

case("lines and factors", "carseats", Sales ~ Price + ShelveLoc + Advertising + US)
case("a chosen reference level", "carseats", Sales ~ relevel(ShelveLoc, "Medium") + Price,
  ours = spec("Sales", term("factor", "ShelveLoc", reference = "Medium"), term("linear", "Price"))
)
case("numeric levels sort by value", "births", bwt ~ factor(ftv) + lwt)
case("a numeric reference level", "births", bwt ~ relevel(factor(race), "3"),
  ours = spec("bwt", term("factor", "race", reference = 3))
)
case("a boolean factor", "births", bwt ~ smoke + age)
case("a polynomial of degree 1", "gag", GAG ~ poly(Age, 1, raw = TRUE), "GAG ~ poly(Age, 1)")
case("a quintic", "gag", GAG ~ poly(Age, 5, raw = TRUE), "GAG ~ poly(Age, 5)")
case("two polynomials", "prestige",
  prestige ~ poly(income, 3, raw = TRUE) + poly(education, 2, raw = TRUE),
  ours = "prestige ~ poly(income, 3) + poly(education, 2)"
)
case("two terms on one column", "carseats", Sales ~ Price + bins(Price, 120),
  ours = "Sales ~ Price + step(Price, cuts=c(120))", at = list(Price = 120)
)
