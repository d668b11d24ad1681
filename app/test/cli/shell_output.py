# SPDX-License-Identifier: BSD-3-Clause
"""Read what dpdk-testsig shell prints."""

import re


def rows(text, label):
    """Each row with that label, as a dictionary of its "name number" pairs."""
    return [{name: int(number) for name, number in re.findall(r"(\w[\w ]*) (\d+)", row)}
            for row in re.findall(rf"^  {label} +(.*)", text, re.MULTILINE)]


def final_counts(text):
    """The ops and errors of the last statistics, which must add up and agree with the driver's."""
    last = text[text.rindex("Statistics of"):]
    (ops,), (errors,), (driver,) = (rows(last, label) for label in ("ops", "errors", "driver"))
    assert ops["enqueued"] == ops["dequeued"] == ops["ok"] + ops["failed"]
    assert ops["failed"] == sum(errors.values())
    assert ops["dequeued"] == sum(map(int, re.findall(r" us +(\d+)", last)))
    assert ops["dequeued"] == driver["dequeued"]
    return ops, errors
