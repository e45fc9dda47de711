"""An evaluation as one HTML page, with no scripts and no links to other files."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template

import pandas as pd

from esgp_ros.evaluation import plots
from esgp_ros.evaluation.episodes import OURS, Episode
from esgp_ros.evaluation.summary import Evaluation, number

MAX_DRAWN = 12


def render(evaluation: Evaluation, failures: Sequence[str]) -> bytes:
    prefixes, metric = evaluation.main_prefixes, evaluation.main_metric

    def error(episode: Episode) -> float:
        return sum(episode.trials[prefix].scores[OURS][metric] for prefix in prefixes)

    ranked = sorted(evaluation.episodes, key=error, reverse=True)
    page = Template(files("esgp_ros.evaluation").joinpath("report.html").read_text("utf-8"))
    return page.substitute(
        subject=escape(evaluation.describe()),
        failures="".join(f'<p class="failed">Failed: {escape(text)}</p>' for text in failures),
        summary=_table(evaluation.table),
        plan=evaluation.describe_plan().capitalize(),
        latency=evaluation.describe_latency().capitalize(),
        overview=plots.overview(evaluation),
        episodes=_table(pd.DataFrame([_row(evaluation, episode) for episode in ranked]), False),
        drawn=f"The worst {MAX_DRAWN} motions are drawn." if len(ranked) > MAX_DRAWN else "",
        channels=plots.MAX_CHANNELS,
        key="".join(
            f'<span style="border-color: {colour}">forecast at prefix {prefix}</span>'
            for prefix, colour in zip(prefixes, plots.COLOURS, strict=True)
        ),
        figures="".join(
            f"<figure><figcaption>{escape(episode.motion.name)}</figcaption>"
            f"{plots.episode_figure(episode, prefixes)}</figure>"
            for episode in ranked[:MAX_DRAWN]
        ),
    ).encode(errors="replace")


def _row(evaluation: Evaluation, episode: Episode) -> dict[str, object]:
    trials = {prefix: episode.trials[prefix] for prefix in evaluation.main_prefixes}
    row: dict[str, object] = {"motion": episode.motion.name, "points": len(episode.motion.points)}
    for metric in (evaluation.main_metric, "coverage_95"):
        row |= {f"{metric} at {prefix}": own.scores[OURS][metric] for prefix, own in trials.items()}
    row["status"] = " / ".join(dict.fromkeys(trial.status for trial in trials.values()))
    if evaluation.model:
        row["skill"] = " / ".join(dict.fromkeys(trial.skill for trial in trials.values()))
    return row


def _table(frame: pd.DataFrame, index: bool = True) -> str:
    shown = frame.reset_index() if index else frame
    return str(shown.to_html(index=False, escape=True, float_format=number, na_rep="", border=0))
