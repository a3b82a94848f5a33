# @package _global_
# The minimax check on smaller matrices, at three sizes; part of quick
defaults: [minimax, _self_]
studies:
  minimax:
    rows: 200
    cols: 200
    ranks: [1, 2, 4, 8, 16]
    sizes: [2000, 8000, 32000]
