# SPDX-License-Identifier: BSD-3-Clause

"""Writes the first inputs of a fuzz target into a folder: seeds.py TARGET FOLDER."""

import gzip
import pathlib
import random
import re
import struct
import sys
import zlib
from typing import Iterator

VECTORS = pathlib.Path(__file__).parent.parent / "vectors"
HEADINGS = ["dump wqe at 0x1000", "Error cqe:", "MLX5 Error SQ: at [0x1000], len=256",
            "MLX5 Error CQ: at [0x1000], len=256", "MLX5 Error RQ: at [0x1000], len=256",
            "CQE ERR:0x13.", ""]


def rows(item: bytes) -> str:
    return "".join(f"{at:08X}: {item[at:at + 16].hex(' ')} | ..\n"
                   for at in range(0, len(item), 16))


def decoder() -> Iterator[bytes]:
    for path in sorted(VECTORS.glob("*.jsonl")):
        kind = 2 if path.name.startswith("commands") else 0
        items = re.findall(r'"((?:[0-9a-f]{32})+)"', path.read_text())
        for i, text in enumerate({text[6:8] + text[:4]: text for text in items}.values()):
            item = bytes.fromhex(text)
            yield bytes([4, kind, 0]) + item
            yield bytes([i % 4, 0, 0]) + f"{text}\n".encode()
            yield bytes(3) + f"{HEADINGS[i % len(HEADINGS)]}\n{rows(item)}".encode()


def member(data: bytes, flags: int = 0, is_bgzf: bool = True) -> bytes:
    """With flags, it has a name, a comment and a CRC in its header."""
    body = gzip.compress(data)[10:]
    strings = b"name\0comment\0" if flags else b""
    size = 18 + len(strings) + (2 if flags else 0) + len(body)
    head = struct.pack("<3sB6xH2sHH", b"\x1f\x8b\x08", 4 | flags, 6,
                       b"BC" if is_bgzf else b"XY", 2, size - 1) + strings
    return head + (struct.pack("<H", zlib.crc32(head) & 0xffff) if flags else b"") + body


def gzip_files() -> Iterator[bytes]:
    for data in [b"", b"a", b"text " * 50, bytes(65536), bytes(65537)]:
        plain = gzip.compress(data, mtime=0)
        yield from [plain, plain + plain, member(data) * 2 + member(b""), member(data) + plain,
                    member(data, 0x1a), member(data, 0x1a, is_bgzf=False), member(data) * 33]


def containers() -> Iterator[bytes]:
    stored = (VECTORS.parent / "cli" / "stored" / "version-1-short").read_bytes()
    for mode in range(4):
        yield from [bytes([mode]) + stored, bytes([mode]) + stored + bytes(100)]


def choices() -> Iterator[bytes]:
    """The other targets read any bytes as choices among sound moves."""
    generator = random.Random(1)
    for i in range(200):
        yield generator.randbytes(16 + 2 * i)


def main() -> None:
    target, folder = sys.argv[1:]
    makers = {"container": containers, "decoder": decoder, "gzip": gzip_files}
    for i, seed in enumerate(makers.get(target, choices)()):
        pathlib.Path(folder, f"seed-{i}").write_bytes(seed)


if __name__ == "__main__":
    main()
