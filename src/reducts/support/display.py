"""What lets a result show itself in a notebook."""


class Displayed:
    """A result that has a template in `report/templates`."""

    def _repr_html_(self) -> str:
        from reducts.report.page import fragment

        return fragment(self)
