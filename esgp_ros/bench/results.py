"""What every benchmark takes and gives."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from esgp_ros.settings import Settings, setting


@dataclass(frozen=True)
class BenchSettings(Settings):
    quick: bool = setting(False, "a small run that checks the code, not the figures")
    jobs: int = setting(1, "parallel workers, through joblib; -1 is one a core")
    seeds: int = setting(0, "seeds to average over; 0 is the task's own number", minimum=0)
    methods: tuple[str, ...] = setting((), "run these methods only")
    plots: str = setting("", "a folder for figures; only pendulum and the ESGP paper's tasks draw")


@dataclass(frozen=True)
class Row:
    """One figure. `labels` tell it from its siblings, such as the prefix; `notes` describe it."""

    task: str
    method: str
    metric: str
    value: float
    labels: Mapping[str, str] = field(default_factory=dict)
    notes: Mapping[str, str | float | bool] = field(default_factory=dict)

    def as_record(self) -> dict[str, object]:
        """The row as JSON holds it, where a value that is not finite is null."""
        record = {"task": self.task, "method": self.method, "metric": self.metric}
        return {
            key: None if isinstance(value, float) and not math.isfinite(value) else value
            for key, value in {**record, "value": self.value, **self.labels, **self.notes}.items()
        }


def format_table(rows: Sequence[Row]) -> str:
    """One table a task, with a line for each method and a column for each metric."""
    tasks: dict[str, dict[str, dict[str, str]]] = {}
    for row in rows:
        line = " ".join([*row.labels.values(), row.method])
        spread = f" ±{row.notes['spread']:.2g}" if "spread" in row.notes else ""
        tasks.setdefault(row.task, {}).setdefault(line, {})[row.metric] = f"{row.value:.4g}{spread}"
    return "\n\n".join(
        f"{task}\n{pd.DataFrame(list(lines.values()), index=list(lines)).to_string(na_rep='')}"
        for task, lines in tasks.items()
    )
