"""The error that users see."""


class TreesError(ValueError):
    """Bad input. The message gives the place and the cause; `fix` says what to do about it."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.cause}\n{self.fix}".strip()
