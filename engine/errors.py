"""Errors whose message is meant for the user: what is wrong, in which file, and what to do."""


class NivalisError(Exception):
    """A run cannot go on, for a reason that the message explains."""


class InputError(NivalisError):
    """An input file or parameter is unreadable, ambiguous or unsuitable."""


class ModelError(InputError):
    """A model file is damaged, untrusted, or made for something else."""


class OutputError(NivalisError):
    """An output cannot be written."""


class Cancelled(NivalisError):
    """The user stopped the run."""
