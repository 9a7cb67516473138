"""Why a language model gave no ranking. No message holds a key."""


class ModelFailure(Exception):
    """This question got no usable answer; another might."""


class ServerFailure(ModelFailure):
    """The server is down or refuses us, so that more questions are pointless."""


class OverBudget(ModelFailure):
    """The request was not sent, since it might have cost more than is left."""


class TooLong(ModelFailure):
    """The prompt does not fit the model's context."""
