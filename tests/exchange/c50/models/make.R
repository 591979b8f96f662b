# Makes the models in this folder, and C5.0's answers for them, with R's C50 package.
# From the root of the checkout:  Rscript tests/exchange/c50/models/make.R

suppressPackageStartupMessages(library(C50))
folder <- "tests/exchange/c50/models"
set.seed(1)

write_model <- function(name, fit, cases, predict_with = predict) {
  path <- function(suffix) file.path(folder, paste0(name, suffix))
  writeLines(fit$names, path(".names"), useBytes = TRUE, sep = "")
  writeLines(if (fit$rbm) fit$rules else fit$tree, path(if (fit$rbm) ".rules" else ".tree"), useBytes = TRUE, sep = "")
  answers <- data.frame(answer = predict_with(fit, cases))
  if (nzchar(fit$cost)) {
    writeLines(fit$cost, path(".costs"), useBytes = TRUE, sep = "")
  } else {
    answers[paste0("p", seq_along(fit$levels))] <- round(predict_with(fit, cases, type = "prob"), 8)
  }
  write.csv(cbind(cases, answers), path(".csv"), row.names = FALSE, na = "")
}

# Rows that mix the values of different rows, with missing values.
mixtures <- function(x, count = 50) {
  x <- as.data.frame(lapply(x, sample, count, replace = TRUE), check.names = FALSE)
  x[matrix(runif(count * ncol(x)) < 0.15, count)] <- NA
  x
}

penguins <- read.csv("examples/penguins.csv", na.strings = "", stringsAsFactors = TRUE)
x <- penguins[names(penguins) != "species"]
y <- penguins$species
costs <- matrix(c(0, 9, 1, 1, 0, 20, 30, 1, 0), 3, dimnames = list(levels(y), levels(y)))
write_model("tree", C5.0(x, y), mixtures(x))
write_model("rules", C5.0(x, y, rules = TRUE), mixtures(x))
write_model("boosted", C5.0(x, y, trials = 4), mixtures(x))
write_model("boosted-rules", C5.0(x, y, trials = 4, rules = TRUE), mixtures(x))
write_model("costs", C5.0(x, y, costs = costs), mixtures(x))

# Sevenths have more digits than C5.0 writes for the bounds of a soft cut.
sevenths <- x
sevenths[2:5] <- x[2:5] / 7
write_model("soft", C5.0(sevenths, y, control = C5.0Control(fuzzyThreshold = TRUE)), mixtures(sevenths))

awkward <- x
awkward$flipper_length_mm <- cut(x$flipper_length_mm, c(0, 190, 200, 207, 215, 999), letters[1:5], ordered_result = TRUE)
names(awkward) <- c("île, \"home\"", "sample: bill|mm", "depth; 深さ", "flipper", "mass", "sex")
write_model("awkward", C5.0(awkward, factor(y, labels = c("a:b", "c, \"d\"", "e|f"))), mixtures(awkward))

# R's wrapper knows nothing of dates or `discrete N`, so its C routines are handed files of our own.
with_files <- function(method, replaced) {
  scope <- new.env(parent = asNamespace("C50"))
  scope$.C <- function(...) {
    arguments <- list(...)
    arguments[1 + seq_along(replaced)] <- replaced
    do.call(base::.C, arguments)
  }
  environment(method) <- scope
  method
}
as_text <- function(classes, x) {
  x[is.na(x)] <- "?"
  paste0(do.call(paste, c(list(classes), x, sep = ",")), "\n", collapse = "")
}
n <- 400
start <- as.POSIXct("2020-01-01", tz = "UTC")
loans <- data.frame(
  hired = format(as.Date("2019-12-25") + sample(14, n, TRUE)),
  applied = format(start + 15 * sample(24, n, TRUE), "%Y-%m-%d %H:%M:%S"),
  job = sample(c("fixed", "none", "own"), n, TRUE),
  home = sample(c("owner", "rent", "parents", "N/A"), n, TRUE)
)
risk <- with(loans, (hired > "2020-01-01") + (applied > "2020-01-01 00:03:15") + (job == "none") + (home == "N/A"))
status <- factor(ifelse(risk + (runif(n) < 0.05) >= 2, "bad", "good"))
names_file <- "status.\n\nstatus: bad, good.\nhired: date.\napplied: timestamp.\njob: discrete 5.\nhome: owner, rent, parents, boat.\n"
cases <- mixtures(loans, 80)
cases$job[1:4] <- "retired"
cases$home[5:12] <- "boat"
for (rules in c(FALSE, TRUE)) {
  fit <- with_files(getS3method("C5.0", "default"), list(names_file, as_text(status, loans)))(loans, status, rules = rules)
  fit$names <- names_file
  scorer <- with_files(getS3method("predict", "C5.0"), list(as_text("?", cases)))
  write_model(if (rules) "see5-rules" else "see5", fit, cases, scorer)
}

# Rulesets that the tests of rule learning make again, from noisy rows that need many rules.
n <- 500
noisy <- data.frame(
  a = round(runif(n) * 40),
  b = round(rnorm(n), 1),
  grade = factor(sample(letters[1:6], n, TRUE), ordered = TRUE),
  town = factor(sample(LETTERS[1:7], n, TRUE))
)
score <- with(noisy, (a > 15) + (b > 0.3) + (grade %in% c("c", "d")) + (town %in% c("A", "D", "G")) + rnorm(n, sd = 0.4))
noisy$b[sample(n, 30)] <- NA
three <- cut(score, c(-9, 1.3, 2.3, 9), c("x", "y", "z"))
write.csv(cbind(noisy, answer = three), file.path(folder, "noisy.csv"), row.names = FALSE, na = "", quote = FALSE)
costs <- matrix(c(0, 2, 6, 1, 0, 3, 4, 1, 0), 3, dimnames = list(levels(three), levels(three)))
write_model("noisy-rules", C5.0(noisy, three, rules = TRUE), mixtures(noisy, 10))
write_model("noisy-costs", C5.0(noisy, three, rules = TRUE, costs = costs), mixtures(noisy, 10))
write_model("noisy-utility", C5.0(noisy, three, rules = TRUE, control = C5.0Control(bands = 3)), mixtures(noisy, 10))
write_model("noisy-ungrouped", C5.0(noisy, three, rules = TRUE, control = C5.0Control(subset = FALSE)), mixtures(noisy, 10))
