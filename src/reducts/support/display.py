"""What lets a result show itself in a notebook."""

lazy from reducts.report.page import fragment


class Displayed:
    """A result that has a template in `report/templates`."""

    def _repr_html_(self) -> str:
        return fragment(self)
