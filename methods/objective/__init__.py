"""What is minimised: the losses, the weight sets that define a norm, and the problem."""
