# SPDX-License-Identifier: BSD-3-Clause
"""One transfer in a namespace that has the two addresses: over_ipv6.py FOLDER SERVES WRITES."""

import pathlib
import sys

from ends import Transfer
from programs import finish

SERVER, CLIENT = "fd00::1", "fd00::2"

folder, serves, writes = sys.argv[1:]
transfer = Transfer(pathlib.Path(folder), 301)
with transfer.server(serves, SERVER) as server, transfer.client(writes, SERVER, CLIENT) as client:
    finish(client)
    finish(server)
assert transfer.is_intact()
