"""An independent check of an answer and its bound, in plain NumPy. It imports nothing of the solver."""


class VerificationError(RuntimeError):
    """The solver and the independent check disagree, so one of them has a bug."""

    def __str__(self) -> str:
        return (
            f"internal error: the answer failed its independent check, because {self.args[0]}. "
            "Please report this bug, with the table and the options if you can."
        )


class TooMuchWork(Exception):
    """The check would pass its cap of work, so it says nothing either way."""
