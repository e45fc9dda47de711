"""The one exception and the one warning that this package raises on purpose."""


class EsgpError(Exception):
    """An expected failure. The message is one line: the cause and, if there is one, the cure."""


class EsgpWarning(UserWarning):
    """The work went on, but the user should know how: a gap was bridged, a clock was replaced."""
