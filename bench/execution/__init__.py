"""Running units of work through the store, in this process or another."""
