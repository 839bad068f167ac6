# Writes workspace.RData and survey.rds from study.rda. Needs the haven package.
survey <- get(load("study.rda"))
survey$passed <- haven::labelled(survey$passed, c(Failed = 0, Passed = 1), label = "Result")
survey$rest <- factor(ifelse(survey$sleep > 6, "much", "little"), levels = c("much", "little"))
survey$rest[1] <- NA
survey$sleep <- haven::labelled_spss(replace(survey$sleep, 2, 77), c(Refused = 77), na_values = 77)
attr(survey$hours, "label") <- "Hours of révision"
survey$number <- 1:40
survey$day <- as.Date("2020-01-01") + c(NA, 1:39)
survey$late <- c(NA, rep(c(TRUE, FALSE, TRUE), 13))
survey$note <- c(NA, rep("é", 39))
other <- data.frame(a = 1:3)
helper <- function(x) x + 1
save(other, helper, survey, file = "workspace.RData", compress = "xz")
saveRDS(survey, "survey.rds")
