"""The W-algorithm on board: reports come one at a time, and each flight starts from the belief that the last left."""

from functools import cached_property

import numpy as np
import pandas as pd

from refmodel.data.fleet import EVENT_KINDS, REPAIR, Maintenance
from refmodel.data.timeline import Memory, Timeline
from refmodel.names import choose
from refmodel.reasoner.reference.links import SILENT, Links
from refmodel.reasoner.reference.report_filter import ReportFilter, Tracked, predicted
from refmodel.reasoner.reference.reports import MonitorStates, Reports
from refmodel.reasoner.reference.w_algorithm import WReasoner


class OnBoard(WReasoner):
    def __init__(self, links: Links, strict: bool = False) -> None:
        super().__init__(links, strict)
        self._memory, self._flights = Memory(), 0
        self._repaired: str | None = None  # Before the flight that is under way.

    @cached_property
    def _filter(self) -> ReportFilter:
        return ReportFilter(self.links, "w", self.strict)

    def next_flight(self, repaired: str | bool = False) -> pd.Series:
        """End this flight, and return each mode's probability given it and the earlier ones, as `diagnose` would.

        Parameters
        ----------
        repaired : The mode that is repaired before the next flight, or True for all.
        """
        links, engine = self.links, Timeline(np.zeros(1, int), None, self._memory, "reports")
        mended = "" if repaired else None  # As in a log, no name means everything.
        if isinstance(repaired, str) and repaired:
            mended = choose(repaired, links.modes, "failure mode")
        states = np.full((1, len(links.monitors)), SILENT, np.int8)
        states[0, list(self._reported)] = list(self._reported.values())
        reports = Reports.of(links, MonitorStates(states, {}, []), engine)
        done = (np.arange(len(EVENT_KINDS)) == REPAIR)[None] & (self._repaired is not None)
        work = Maintenance(done, done & False, np.array([self._repaired or ""], object))
        self._flights += 1
        (present,) = self._filter.follow(reports, np.array([self._flights]), work, engine, Tracked.nothing(1)).present

        self._memory, self._repaired = Memory(self._memory.after, np.ones(1, bool)), mended
        ends, begins = self._filter.changes(present[None], {} if mended is None else {0: mended}, self._filter.ceiling)
        (self.prior,) = predicted(present[None], ends, begins)
        self._reported, self._states, self._indicting = {}, {}, set()
        return pd.Series(present, pd.Index(links.modes, name="failure_mode"), name="probability")
