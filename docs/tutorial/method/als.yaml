# Alternating least squares
_target_: als.ALS
label: Our ALS
tune:
  rank: [2, 5, 10, 20]
  ridge: {low: 0.01, high: 100, log: true}
