"""Flow control for a replay, from the nodes' own accounts of what they have heard."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple


class Receipt(NamedTuple):
    """One node's account of its topics, by their full names."""

    publishers: dict[str, int]  # of each topic that it takes, how many it has discovered
    subscribers: dict[str, int]  # of each topic that it gives, the same
    queues: dict[str, int]  # the depth of each reliable subscription
    received: dict[str, int]  # the messages that it has handled


def undiscovered(
    receipts: Mapping[str, Receipt],
    publishers: Callable[[str], int],
    subscribers: Callable[[str], int],
) -> str:
    """A connection that one of its ends has yet to learn of, or "".

    `publishers` and `subscribers` count a topic's ends as the caller knows them.
    """
    givers = Counter(topic for own in receipts.values() for topic in own.subscribers)
    takers = Counter(topic for own in receipts.values() for topic in own.publishers)
    for node, own in receipts.items():
        for topic, known in own.publishers.items():
            if known < max(givers[topic], publishers(topic)):
                return f"{node} to discover a publisher of {topic}"
        for topic, known in own.subscribers.items():
            if known < max(takers[topic], subscribers(topic)):
                return f"{node} to discover a subscriber on {topic}"
    return ""


class Backlog:
    """The messages that wait in the reliable queues of some topics, since the `first` receipts.

    Of a topic that another node gives, as many were sent as its quickest listener has heard.
    """

    def __init__(self, first: Mapping[str, Receipt], topics: set[str]) -> None:
        self.sent: Counter[str] = Counter()
        self._queues = {
            (node, topic): (depth, own.received.get(topic, 0))
            for node, own in first.items()
            for topic, depth in own.queues.items()
            if topic in topics and depth
        }

    def waiting(self, receipts: Mapping[str, Receipt]) -> dict[tuple[str, str], int]:
        """By node and topic. A node that has left is not waited for, even if it comes back."""
        self._queues = {key: own for key, own in self._queues.items() if key[0] in receipts}
        heard = {
            (node, topic): receipts[node].received.get(topic, 0) - before
            for (node, topic), (_, before) in self._queues.items()
        }
        sent = self.sent.copy()
        for (_, topic), count in heard.items():
            if topic not in self.sent:
                sent[topic] = max(sent[topic], count)
        return {key: sent[key[1]] - count for key, count in heard.items() if sent[key[1]] > count}

    def room(self, receipts: Mapping[str, Receipt], most: int) -> int:
        """How many more messages, up to `most`, leave every queue no more than half full."""
        waiting = self.waiting(receipts)
        free = [(own[0] + 1) // 2 - waiting.get(key, 0) for key, own in self._queues.items()]
        return max(min([most, *free]), 0)
