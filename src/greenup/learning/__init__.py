"""What both jobs share: the fitting loop, network layers, splits, scores, intervals and the model folder."""
