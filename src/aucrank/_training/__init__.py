"""From a feature map, a pair risk and a solver to a scorer: tuning, boosting and learning batch by batch."""
