"""The public functions: they read the table, pick the method and put the answer in the user's terms."""

lazy from reducts.api.find import find_reduct

__all__ = ["find_reduct"]
