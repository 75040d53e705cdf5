"""The learner for labels that come from checking the top of a list, where only the next finds count."""
