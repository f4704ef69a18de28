# AR(1) errors, against mgcv::bam. An estimated rho is the one at which bam's REML score is least.

serial <- function(name, formula, ar1, ...) {
  fitter <- function(formula, table, ...) {
    groups <- if (length(ar1$group)) table[[ar1$group]] else rep(1, nrow(table))
    in_order <- order(groups, table[[ar1$order_by]])
    starts <- !duplicated(groups[in_order])
    at <- function(rho) {
      do.call(bam, list(formula, data = table[in_order, ], rho = rho, AR.start = starts, method = "REML"))
    }
    score <- function(rho) at(rho)$gcv.ubre
    rho <- if (length(ar1$rho)) ar1$rho else optimize(score, c(0.05, 0.95), tol = 1e-5)$minimum
    replace(at(rho), c("chosen_rho", "is_rho_estimated"), list(rho, !length(ar1$rho)))
  }
  modelled(name, "gauges", formula, options = list(ar1 = ar1), fitter = fitter, asks = c(ask_coefficients), ...)
}

curves <- flow ~ s(step, bs = "cr", k = 12) + s(x, bs = "cr", k = 8) + gauge

serial("one series", curves, list(order_by = "tick", rho = 0.5))
serial("a negative rho", curves, list(order_by = "tick", rho = -0.2))
serial("groups", curves, list(order_by = "step", group = "gauge", rho = 0.7))
serial("groups with rho estimated", curves, list(order_by = "step", group = "gauge"))
serial("a tensor with rho estimated", flow ~ te(step, x), list(order_by = "tick"))
