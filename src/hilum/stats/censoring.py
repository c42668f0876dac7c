"""Statistics of right-censored times, under (cases, resamples) weights.

Where an event and a censoring share a time, the event is taken to come first.
"""

import numpy as np

from hilum.stats.weighted import Totals, ratio


class KaplanMeier:
    def __init__(self, times: np.ndarray, events: np.ndarray) -> None:
        self.times, step = np.unique(times, return_inverse=True)
        self._totals = Totals(2 * step + events, 2 * len(self.times))

    def survival(self, weights: np.ndarray, at: np.ndarray) -> np.ndarray:
        """[at, resamples]: the chance of no event up to and including each time."""
        _, events, at_risk = self._counts(weights)
        return _product_limit(events, at_risk)[self.times.searchsorted(at, "right")]

    def uncensored(self, weights: np.ndarray, at: np.ndarray) -> np.ndarray:
        """[at, resamples]: the chance of no censoring before each time."""
        censored, events, at_risk = self._counts(weights)
        return _product_limit(censored, at_risk - events)[self.times.searchsorted(at)]

    def _counts(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        totals = self._totals(weights)
        censored, events = totals[::2], totals[1::2]
        return censored, events, (censored + events)[::-1].cumsum(axis=0)[::-1]


def _product_limit(leaving: np.ndarray, at_risk: np.ndarray) -> np.ndarray:
    staying = 1 - leaving / np.maximum(at_risk, 1e-12)
    return np.concatenate([np.ones((1, leaving.shape[1])), staying.clip(min=0).cumprod(axis=0)])


class Concordance:
    """For each event, the weight of the cases that outlast it, and of those with a lower risk.

    Latest first, the cases that outlast an event are a prefix. As in a Fenwick tree, a prefix is a
    few blocks whose lengths are powers of two, and each block is sorted by risk once.
    """

    def __init__(self, times: np.ndarray, events: np.ndarray, risks: np.ndarray) -> None:
        self.events = np.flatnonzero(events)
        exits = 2 * np.unique(times, return_inverse=True)[1] + ~events
        self._order = np.argsort(-exits, kind="stable")
        self._prefix = np.searchsorted(-exits[self._order], -exits[self.events])
        rank, count = np.unique(risks, return_inverse=True)[1], len(times)
        self._levels = []
        for level in range(count.bit_length()):
            keys = (np.arange(count) >> level) * count + rank[self._order]
            sorting = np.argsort(keys)
            asking = np.flatnonzero(self._prefix >> level & 1)
            block = (self._prefix[asking] >> level) - 1
            own = block * count + rank[self.events[asking]]
            below, level_with = (keys[sorting].searchsorted(own + tie) for tie in (0, 1))
            self._levels.append((self._order[sorting], asking, block << level, below, level_with))

    def __call__(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[events, resamples], twice: concordant, with a tie as half, and comparable."""
        running = np.zeros((len(weights) + 1, weights.shape[1]))
        concordant = np.zeros((len(self.events), weights.shape[1]))
        for order, asking, start, below, level_with in self._levels:
            np.cumsum(weights[order], axis=0, out=running[1:])
            concordant[asking] += (running[below] + running[level_with]) / 2 - running[start]
        np.cumsum(weights[self._order], axis=0, out=running[1:])
        return concordant, running[self._prefix]


def c_index(pairs: tuple[np.ndarray, np.ndarray], event_weights: np.ndarray) -> np.ndarray:
    """Harrell's C with the events' own weights; Uno's with those over the squared `uncensored`."""
    concordant, comparable = (np.einsum("er,er->r", event_weights, each) for each in pairs)
    return ratio(concordant, comparable)


def closing_time(horizon: float, times: np.ndarray, events: np.ndarray) -> float:
    """The time to which a case must be followed to count as free of the event at the horizon.

    That is beyond it, as in R's riskRegression. But where follow-up ends at the horizon for most of
    those who reach it, as in a 28-day study, reaching it is enough.
    """
    ends_there = (~events & (times == horizon)).sum() > (times > horizon).sum()
    return horizon if ends_there else float(np.nextafter(horizon, np.inf))


def event_by(horizon: float, times: np.ndarray, events: np.ndarray) -> np.ndarray:
    """1 or 0, and NaN for a case that was censored before the horizon."""
    return np.where(events & (times <= horizon), 1, np.where(times >= horizon, 0, np.nan))
