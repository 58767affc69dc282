"""The ways in which an operation does not succeed."""


class Refusal(Exception):
    """A rule forbids it, and nothing changes."""


class Failure(Exception):
    """A step fails."""


class Skip(Exception):
    """It makes no sense here, so the product is not asked."""


def refuse_if(condition, why):
    if condition:
        raise Refusal(why)


def skip_if(condition):
    if condition:
        raise Skip
