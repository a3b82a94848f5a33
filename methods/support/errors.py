"""The error that says that the user's input is at fault, and not mcbench."""


class InputError(ValueError):
    """An option, a file or data was refused. The message names the cause, and where there is one, the remedy."""
