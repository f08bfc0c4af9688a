# Rscript bnlearn.R TABLE.csv REPEATS: times R bnlearn's TAN, and prints JSON.
if (!requireNamespace("bnlearn", quietly = TRUE)) quit(status = 3)
library(bnlearn)
arguments <- commandArgs(TRUE)
table <- read.csv(arguments[1], colClasses = "factor")

timed <- function(work) {
  seconds <- numeric()
  for (i in seq_len(as.integer(arguments[2]))) seconds[i] <- system.time(value <- work())[["elapsed"]]
  list(seconds = median(seconds), value = value)
}
learn <- function(rows) bn.fit(tree.bayes(rows, "fault"), rows, method = "bayes")
fold <- (seq_len(nrow(table)) - 1) %% 10

fit <- timed(function() learn(table))
predicted <- timed(function() predict(fit$value, table))
before <- sum(gc(reset = TRUE)[, 2])
folds <- timed(function() {
  sum(sapply(0:9, function(k) sum(predict(learn(table[fold != k, ]), table[fold == k, ]) == table$fault[fold == k])))
})
cat(sprintf('{"fit": %f, "predict": %f, "cv": %f, "accuracy": %f, "work_mb": %f}\n',
            fit$seconds, predicted$seconds, folds$seconds, 100 * folds$value / nrow(table),
            sum(gc()[, 6]) - before))
