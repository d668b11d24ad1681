# SPDX-License-Identifier: BSD-3-Clause
"""A bad link, for one direction."""

import random
from collections import Counter

RATE = 0.05


class LossyLink:
    """Loses, duplicates and delays one packet in twenty each. The next overtakes a delayed one."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.delayed = []
        self.counts = Counter()

    def __call__(self, packet):
        fates = ["lost", "duplicated", "reordered", "passed"]
        fate = fates[min(int(self.random.random() / RATE), 3)]
        self.counts[fate] += 1
        if fate == "reordered":
            self.delayed.append(packet)
        if fate in ("lost", "reordered"):
            return []
        overtaken, self.delayed = self.delayed, []
        return [packet] * (2 if fate == "duplicated" else 1) + overtaken
