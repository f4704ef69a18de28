# Runs one script of topics/ and writes its cases to answers/, a line for each.
# Arguments: the topic, and the folder that holds the tables.

suppressPackageStartupMessages({
  library(splines)
  library(mgcv)
})
for (part in c("tables", "bases", "fits", "summaries", "curves")) source(sprintf("oracle/%s.R", part))

topic <- commandArgs(trailingOnly = TRUE)[1]
table_folder <- commandArgs(trailingOnly = TRUE)[2]
cases <- character()

term <- function(type, column, ...) list(type = type, column = column, ...)
spec <- function(response, ...) list(response = response, terms = list(...))

# Records R's answers for one model.
#   ours          The request: a formula as text, or a spec(). By default, R's own formula.
#   at            Values to ask about besides the usual ones, by column.
#   coefficients  FALSE where R's formula spans our curves in another basis.
#   warnings      The codes that the service must give, and no others.
#   ...           `family` and `prior`, as for fit_model().
case <- function(name, data, formula, ours = deparse1(formula), at = list(), coefficients = TRUE,
                 warnings = character(), ...) {
  fit <- fit_model(formula, dataset(data), ...)
  inside <- points_inside(fit, at)
  answers <- list(
    statistics = fit$statistics,
    terms = summarize_terms(fit),
    coefficients = if (coefficients) summarize_coefficients(fit),
    intervals = ask_intervals(fit, inside),
    contributions = ask_contributions(fit, inside),
    effects = ask_effects(fit, inside),
    held = ask_held(fit, inside),
    extrapolation = ask_extrapolation(fit, inside)
  )
  record <- list(
    name = name,
    dataset = data,
    request = if (is.character(ours)) list(formula = ours) else ours,
    accuracy = fit$accuracy,
    rows_used = nrow(fit$rows),
    rows_dropped = nrow(dataset(data)) - nrow(fit$rows),
    warnings = I(warnings)
  )
  json <- jsonlite::toJSON(c(record, Filter(length, answers)),
    auto_unbox = TRUE, digits = NA, na = "null", dataframe = "columns", rownames = FALSE
  )
  cases <<- c(cases, json)
}

source(sprintf("topics/%s.R", topic))
made_by <- sprintf("R %s, mgcv %s", getRversion(), packageDescription("mgcv")$Version)
writeLines(
  c(sprintf('{"made_by":"%s","cases":[', made_by), paste(cases, collapse = ",\n"), "]}"),
  sprintf("answers/%s.json", topic)
)
cat(topic, ": ", length(cases), " cases\n", sep = "")
