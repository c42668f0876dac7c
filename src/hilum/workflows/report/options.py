"""The options of `report`."""

from hilum.options import Option, Options, OverwriteOption, Several, option


class ReportOptions(Options):
    columns: Several[str] = option(())
    """The inputs for Table 1 and the odds or hazard ratios; all by default."""
    exact_counts: Option[bool] = option(False)
    """Also show counts of fewer than five patients, and the groups that are pooled to hide them."""
    overwrite: OverwriteOption = option(False)
