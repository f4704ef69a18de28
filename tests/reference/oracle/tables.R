# Tables on their way from the service's types to R's, and back.

TIME_FORMAT <- "%Y-%m-%dT%H:%M:%SZ"

# Text becomes a factor sorted by code point, and a datetime becomes days since 1970.
dataset <- function(name) {
  table <- read.csv(file.path(table_folder, paste0(name, ".csv")), na.strings = "")
  formats <- list()
  for (column in names(Filter(is.character, table))) {
    values <- table[[column]]
    if (all(values %in% c("True", "False"))) {
      table[[column]] <- values == "True"
    } else if (all(grepl("^[0-9]{4}-[0-9]{2}-[0-9]{2}", values))) {
      formats[[column]] <- if (nchar(values[1]) > 10) TIME_FORMAT else "%Y-%m-%d"
      table[[column]] <- days(values, formats[[column]])
    } else {
      table[[column]] <- factor(values, sort(unique(values), method = "radix"))
    }
  }
  structure(table, time_formats = formats)
}

days <- function(text, format = "%Y-%m-%d") {
  as.numeric(as.POSIXct(text, tz = "UTC", format = format)) / 86400
}

as_request <- function(fit, points) {
  for (column in intersect(names(points), names(fit$time_formats))) {
    moments <- as.POSIXct(round(points[[column]] * 86400), tz = "UTC")
    points[[column]] <- format(moments, fit$time_formats[[column]])
  }
  points
}

# Enough digits for the tightest tolerance, and always an array in JSON.
figures <- function(values) I(signif(as.vector(values), 11))
