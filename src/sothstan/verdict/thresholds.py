"""Every threshold, for reports and for the manual. Importing a module publishes its own."""

from .. import probes  # noqa: F401
from ..identity.baselines import thresholds  # noqa: F401
from ..identity.references import reference_test  # noqa: F401
from ..types import Threshold
from . import history, lines, ranking  # noqa: F401

_PUBLISHED = sorted(Threshold.published.values(), key=lambda threshold: threshold.name)
THRESHOLDS = {threshold.name: float(threshold) for threshold in _PUBLISHED}
THRESHOLDS_DOC = "| Threshold | Value | Meaning |\n|---|---|---|\n" + "\n".join(
    f"| `{each.name}` | {each:g} | {each.meaning} |" for each in _PUBLISHED
)
