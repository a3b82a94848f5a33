"""The methods: each chooses a loss and a weight set, tunes what is unset, and solves."""
