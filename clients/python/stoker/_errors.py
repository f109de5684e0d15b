"""The one error that the scheduler, the outbox and the stores raise."""


class StokerError(Exception):
    """`reason` is one of the protocol's error codes, or `unreachable`."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[1])

    @property
    def kept(self) -> bool:
        """Whether the scheduler surely has the event, and only the wait for its builds failed."""
        return self.reason in ("timeout", "build_failed")
