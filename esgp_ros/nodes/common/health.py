"""A node's counts of messages and problems, by the steady clock."""

import re
import time
from collections import Counter

SILENCE_SECONDS = 5.0
_REPEAT_SECONDS = 5.0
_MAX_LINE = 500


class Health:
    def __init__(self) -> None:
        self.received: Counter[str] = Counter()
        self.problem_count = 0
        self.last_problem = ""
        self._last_problem_at = -float("inf")
        self._heard_at: dict[str, float] = {}
        self._told_at: dict[str, float] = {}
        self._silence_told = False

    @property
    def is_troubled(self) -> bool:
        return time.monotonic() - self._last_problem_at < _REPEAT_SECONDS

    @property
    def silent_topics(self) -> list[str]:
        now = time.monotonic()
        return [topic for topic, at in self._heard_at.items() if now - at >= SILENCE_SECONDS]

    def watch(self, topic: str) -> None:
        self._heard_at[topic] = time.monotonic()
        self.received[topic] += 0

    def unwatch(self, topic: str) -> None:
        self._heard_at.pop(topic, None)

    def count_message(self, topic: str) -> None:
        self.received[topic] += 1
        if topic in self._heard_at:
            self._heard_at[topic] = time.monotonic()

    def count_problem(self, text: str) -> bool:
        """Returns whether it is news: the same words with other numbers or names are not."""
        now = time.monotonic()
        self.problem_count += 1
        self.last_problem, self._last_problem_at = " ".join(text[:_MAX_LINE].splitlines()), now
        self._told_at = {
            kind: at for kind, at in self._told_at.items() if now - at < _REPEAT_SECONDS
        }
        kind = re.sub(r"'.*'|[-+\d.e]*\d", "", self.last_problem)
        is_news = kind not in self._told_at
        self._told_at.setdefault(kind, now)
        return is_news

    def news_of_silence(self) -> str | None:
        """A line for the log, once for each silence."""
        silent, was_told = self.silent_topics, self._silence_told
        self._silence_told = bool(silent)
        if was_told or not silent:
            return None
        counts = ", ".join(f"{topic}: {count}" for topic, count in self.received.items())
        return f"no input on {', '.join(silent)} for {SILENCE_SECONDS:g} s; received {counts}"
