# Fourier terms and Haar wavelets.

# A periodic term repeats, and is never extrapolated.
periodic <- function(...) case(..., without = "extrapolation")

periodic("one harmonic", "awkward", y ~ waves(u, 0.9, 1) + group, "y ~ fourier(u, period=0.9) + group",
  at = list(u = c(-3.2, 41.7))
)
periodic("six harmonics", "awkward", y ~ waves(u, 1, 6), "y ~ fourier(u, period=1, harmonics=6)")
periodic("a daily cycle", "readings", load ~ waves(time, 1, 2), "load ~ fourier(time, period=1, harmonics=2)")
periodic("a logistic cycle", "awkward", event ~ waves(u, 0.9, 2) + sparse,
  ours = "event ~ fourier(u, period=0.9, harmonics=2) + sparse", family = binomial()
)

u_ends <- range(dataset("awkward")$u)
case("one level of Haar", "awkward", y ~ haar(u, u_ends, 1), "y ~ wavelet(u, levels=1)", coefficients = FALSE)
case("four levels of Haar", "awkward", y ~ haar(u, u_ends, 4) + group, "y ~ wavelet(u, levels=4) + group",
  coefficients = FALSE
)
case("logistic Haar", "awkward", event ~ haar(u, u_ends, 3), "event ~ wavelet(u, levels=3)",
  coefficients = FALSE, family = binomial()
)
