"""What learning found out about a skill."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Report:
    """Figures from forecasting each demonstration with the others alone.

    Attributes:
        expected_error: the RMSE from three points, in the units of the positions or, if there are
            none, of the channels. None if there were too few demonstrations to tell.
        coverage: the share of left-out points inside the 95% band, or None likewise.
        misfits: the names of demonstrations that the others do not explain.
    """

    expected_error: float | None = None
    coverage: float | None = None
    misfits: tuple[str, ...] = ()

    @property
    def calibrated(self) -> bool:
        return self.coverage is not None

    def __str__(self) -> str:
        if not self.calibrated:
            return (
                "too few demonstrations to calibrate on, so the uncertainty is a guess; "
                "teach at least three that differ"
            )
        lines = [
            f"expected error from three points: {self.expected_error:.3g} (RMSE, left out)",
            f"coverage of the 95% band: {self.coverage:.0%}",
            *(f"{name} does not fit the other demonstrations" for name in self.misfits),
        ]
        return "\n".join(lines)
