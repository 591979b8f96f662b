# Fit R's C5.0 for each line of a table of jobs: Rscript c50_fit.R JOBS.csv
#
# A job has the columns data, fold, mode, repeats and prefix. It leaves PREFIX.names, PREFIX.tree or
# PREFIX.rules, PREFIX.pred.csv for the fold's test rows, and PREFIX.seconds: the least time spent in C.
# A text column is ordered if its name begins with ordered_.

suppressPackageStartupMessages(library(C50))

uneven_costs <- function(classes) {
  at <- seq_along(classes) - 1
  costs <- outer(at, at, function(predicted, true) (predicted != true) * (1 + (predicted + 2 * true) %% 4))
  structure(costs, dimnames = list(classes, classes))
}

# Modes combine with "+", as in rules+costs.
arguments_for <- function(mode, y) switch(mode,
  tree = list(),
  rules = list(rules = TRUE),
  boost10 = list(trials = 10),
  boostrules = list(trials = 10, rules = TRUE),
  costs = list(costs = uneven_costs(levels(y))),
  weights = list(weights = 1 + (seq_along(y) - 1) %% 3),
  winnow = list(control = C5.0Control(winnow = TRUE)),
  soft = list(control = C5.0Control(fuzzyThreshold = TRUE)),
  utility = list(control = C5.0Control(bands = 4)),
  ungrouped = list(control = C5.0Control(subset = FALSE))
)

# R spends much of a fit writing the data out as text. Only the call into C is timed.
seconds_in_c <- c()
fit <- getS3method("C5.0", "default")
environment(fit) <- list2env(parent = environment(fit), list(.C = function(...) {
  force(list(...))
  began <- Sys.time()
  result <- base::.C(...)
  seconds_in_c <<- c(seconds_in_c, as.numeric(Sys.time() - began, units = "secs"))
  result
}))

jobs <- read.csv(commandArgs(trailingOnly = TRUE)[1])
for (path in unique(jobs$data)) {
  frame <- read.csv(path, na.strings = "", check.names = FALSE)
  for (name in names(Filter(is.character, frame))) {
    frame[[name]] <- factor(frame[[name]], sort(unique(frame[[name]]), method = "radix"),
                            ordered = startsWith(name, "ordered_"))
  }
  target <- ncol(frame)
  for (job in split(jobs, seq_len(nrow(jobs)))[jobs$data == path]) {
    held_out <- (seq_len(nrow(frame)) - 1) %% 5 == job$fold
    x <- frame[!held_out, -target]
    y <- frame[!held_out, target]
    seconds_in_c <- c()
    arguments <- do.call(c, lapply(strsplit(job$mode, "+", fixed = TRUE)[[1]], arguments_for, y))
    for (again in seq_len(job$repeats)) model <- do.call(fit, c(alist(x, y), arguments))
    kind <- if (model$rbm) "rules" else "tree"
    writeLines(model$names, paste0(job$prefix, ".names"))
    writeLines(model[[kind]], paste0(job$prefix, ".", kind))
    if (nzchar(model$cost)) writeLines(model$cost, paste0(job$prefix, ".costs"))
    writeLines(format(min(seconds_in_c)), paste0(job$prefix, ".seconds"))
    answers <- data.frame(actual = frame[held_out, target], predicted = predict(model, frame[held_out, -target]))
    write.csv(answers, paste0(job$prefix, ".pred.csv"), row.names = FALSE)
  }
}
