"""Errors whose message is meant for the user."""


class FocusError(Exception):
    """An error that the user can fix. Commands print its message without a traceback."""


class MissingExtraError(FocusError):
    """A feature needs a package that is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f'{feature} needs the "{extra}" extra: '
            f'run pip install ".[{extra}]" in a checkout of the project.'
        )
