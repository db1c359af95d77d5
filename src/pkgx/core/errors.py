"""Expected failures. Each message names the cause and the remedy, and is shown as it is."""


class PkgxError(Exception):
    """The base of every failure that pkgx expects."""

    exit_code = 1


class InputError(PkgxError):
    """Bad usage or bad input: the user has something to change before trying again."""

    exit_code = 2


class RunError(PkgxError):
    """The run cannot go on. Its work is kept, and the same command resumes it."""


class UserCodeError(RunError):
    """A user's function, hook or model raised an exception. The message holds its traceback."""
