# SPDX-License-Identifier: BSD-3-Clause
"""What dpdk-testsig decode makes of some hex."""

import json

from testsig import run


def decode(lines, options="", status=0):
    text = lines if isinstance(lines, str) else "\n".join(lines)
    return json.loads(run("decode --json " + options, status, input=text.encode()).stdout)["items"]


def number(value):
    return int(value, 16) if isinstance(value, str) else int(value)


def segments(item, name):
    return [segment["fields"] for segment in item["segments"] if segment["name"] == name]


def expect(fields, **wanted):
    """Bytes are compared as such, and all else as numbers."""
    got = {name: bytes.fromhex(fields[name]) if isinstance(value, bytes) else number(fields[name])
           for name, value in wanted.items()}
    assert got == {name: value if isinstance(value, bytes) else number(value)
                   for name, value in wanted.items()}


def expect_one(item, segment, **wanted):
    (fields,) = segments(item, segment)
    expect(fields, **wanted)


def expect_list(item, segment, wanted):
    for fields, values in zip(segments(item, segment), wanted, strict=True):
        expect(fields, **values)
