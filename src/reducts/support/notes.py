"""Remarks beside a result, and how options, counts and lists are written in a sentence."""

from collections.abc import Iterable
from contextvars import ContextVar
from typing import Self

on_command_line: ContextVar[bool] = ContextVar("on_command_line", default=False)
_FLAGS = frozendict(random_state="--seed", n_jobs="--jobs", y="--target")  # unlike their keywords


class Note(str):
    """A sentence for the user. Code goes by its `kind`, such as "unlabelled", and never by its words."""

    kind: str

    def __new__(cls, kind: str, sentence: str) -> Self:
        note = super().__new__(cls, sentence)
        note.kind = kind
        return note

    def __reduce__(self) -> tuple[type[Self], tuple[str, str]]:
        return type(self), (self.kind, str(self))


def flag_of(name: str) -> str:
    return _FLAGS.get(name) or "--" + name.replace("_", "-")


def keyword(name: str, value: object = None) -> str:
    """An option in a note or an error: `as_is=True` for a Python caller, `--as-is` on the command line."""
    if not on_command_line.get():
        return name if value is None else f"{name}={value!r}"
    if value is False:
        return flag_of(f"no_{name}")
    return flag_of(name) if value is None or value is True else f"{flag_of(name)} {value}"


def no_evidence(cause: str) -> Note:
    return Note("no_evidence", f"There is no held-out evidence, because {cause}.")


def out_of_time() -> Note:
    return no_evidence(f"{keyword('time_limit')} was reached")


def counted(count: float, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def listed(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
