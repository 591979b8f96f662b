# Fits rpart: Rscript rpart_fit.R SETTINGS SECONDS TRAIN.csv TEST.csv [TRAIN.csv TEST.csv]...
#
# SETTINGS are arguments of rpart.control. With xval, the tree is pruned by the one-standard-error rule.
# For each pair it prints one line of JSON, as WekaFit.java does.
library(rpart)
arguments <- commandArgs(trailingOnly = TRUE)
control <- eval(parse(text = sprintf("rpart.control(%s)", arguments[1])))
files <- matrix(arguments[-(1:2)], nrow = 2)
for (pair in seq_len(ncol(files))) {
  parts <- lapply(files[, pair], read.csv, na.strings = "?")
  rows <- do.call(rbind, unname(parts))
  rows[] <- lapply(rows, function(column) if (is.character(column)) factor(column) else column)
  train <- rows[seq_len(nrow(parts[[1]])), ]
  times <- c()
  repeat {
    set.seed(0)
    times <- c(times, sum(system.time({
      fit <- rpart(y ~ ., train, control = control)
      if (control$xval > 0) {
        path <- fit$cptable
        bar <- sum(path[which.min(path[, "xerror"]), c("xerror", "xstd")])
        fit <- prune(fit, cp = path[which(path[, "xerror"] <= bar)[1], "CP"] * 1.000001)
      }
    })[1:2]))
    if (sum(times) >= as.numeric(arguments[2])) break
  }
  scores <- if (arguments[2] == "0") unname(as.matrix(predict(fit, rows))) else list()
  cat(jsonlite::toJSON(list(seconds = min(times), text = "", scores = scores), auto_unbox = TRUE, digits = NA), "\n")
}
