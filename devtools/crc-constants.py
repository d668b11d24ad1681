#!/usr/bin/python3
# SPDX-License-Identifier: BSD-3-Clause
"""Print the engines' crc_constants.h. vector_crc.h and vector_guard.h explain the numbers."""

import argparse
import sys
from itertools import combinations
from pathlib import Path

# Kind, polynomial with its leading term, and whether bits are taken low first.
CRCS = [
    ("DIF_CRC", 0x18BB7, False),
    ("CRC32", 0x104C11DB7, False),
    ("CRC32C", 0x11EDC6F41, True),
    ("CRC64", 0x1AD93D23594C93659, True),
]
POWERS = 33  # CRC_POWERS in internal.h
CHUNK_WORDS = 64  # in a chunk of the 512-bit kernel
DIVIDED_BYTES = range(224, 257)  # how far the 256-bit kernel can move a byte
LOW_64 = (1 << 64) - 1


def divide(power: int, poly: int) -> tuple[int, int]:
    """Divide x^power by poly over GF(2): the quotient and the remainder."""
    quotient, rest = 0, 1 << power
    while (shift := rest.bit_length() - poly.bit_length()) >= 0:
        quotient |= 1 << shift
        rest ^= poly << shift
    return quotient, rest


def product(a: int, b: int) -> int:
    result = 0
    for bit in range(b.bit_length()):
        result ^= (a << bit) * (b >> bit & 1)
    return result


def reflect(value: int) -> int:
    return int(f"{value:064b}"[::-1], 2)


def multiplier(bits: int, poly: int, reflected: bool) -> int:
    """What multiplies half of a lane by x^bits."""
    if reflected:
        return reflect(divide(bits - 1, poly)[1])
    return divide(bits, poly)[1]


def row(values: list[int]) -> str:
    return ", ".join(f"0x{value:016x}" for value in values)


def entry(kind: str, poly: int, reflected: bool) -> list[str]:
    width = poly.bit_length() - 1
    poly <<= 64 - width
    if reflected:
        barrett = [reflect(divide(127, poly)[0]), reflect(poly >> 1)]
    else:
        barrett = [divide(128, poly)[0] & LOW_64, poly & LOW_64]
    powers = [multiplier(64 * n, poly, reflected) for n in range(POWERS, 0, -1)]
    return [
        f"\t[SHCA_SIG_{kind}] = {{",
        f"\t\t.width = {width},",
        "\t\t.powers = {",
        *(f"\t\t\t{row(powers[at:at + 3])}," for at in range(0, POWERS, 3)),
        "\t\t},",
        f"\t\t.barrett = {{ {row(barrett)} }},",
        "\t},",
    ]


def matrix(bits: int, poly: int, half: int) -> int:
    """GFNI's matrix for the low or the high byte of: a byte times x^bits, modulo poly."""
    columns = [divide(bits + j, poly)[1] >> 8 * half for j in range(8)]
    return sum((columns[j] >> i & 1) << (8 * (7 - i) + j) for i in range(8) for j in range(8))


def guard_tables(poly: int) -> list[str]:
    chunk_bits = 64 * CHUNK_WORDS
    seed = 0
    for bit in range(16):
        seed ^= divide(chunk_bits + bit, poly)[1]
    lines = [
        "/* The T10-DIF guard by GFNI. Matrices for low bytes come first, then for high ones. */",
        f"#define GUARD_SEED_ONES UINT64_C(0x{seed:04x}) /* one chunk further on */",
        f"static const _Alignas(64) uint64_t guard_matrices[2 * {CHUNK_WORDS}] = {{",
    ]
    for half in range(2):
        words = [matrix(64 * n + 16, poly, half) for n in reversed(range(CHUNK_WORDS))]
        lines += [f"\t{row(words[at:at + 4])}," for at in range(0, CHUNK_WORDS, 4)]
    lines += ["};", "static const uint64_t guard_skip_matrices[2][2] = {"]
    for half in range(2):
        lines.append(f"\t{{ {row([matrix(chunk_bits + n, poly, half) for n in (0, 8)])} }},")
    return lines + ["};"]


def guard_gaps(poly: int) -> list[str]:
    """A multiple of poly with four terms: three gaps below the highest, in bytes."""
    top = max(DIVIDED_BYTES)
    rests = {gap: divide(8 * (top - gap), poly)[1] for gap in (0, *DIVIDED_BYTES)}
    gaps = next((a, b, c) for a, b, c in combinations(DIVIDED_BYTES, 3)
                if rests[a] ^ rests[b] ^ rests[c] == rests[0])
    return [
        "/* Modulo the T10-DIF polynomial, a byte equals three copies of it this much later. */",
        *(f"#define GUARD_GAP_{name} {gap}"
          for name, gap in zip(("LEAST", "MIDDLE", "MOST"), gaps)),
    ]


def header() -> str:
    lines = [
        "/* SPDX-License-Identifier: BSD-3-Clause */",
        "",
        "/* Written by devtools/crc-constants.py. */",
        "",
        "#include \"engines/internal.h\"",
        "",
        "/* clang-format off */",
        "static const struct crc_constants crc_constants[] = {",
    ]
    for crc in CRCS:
        lines += entry(*crc)
    polys = {kind: poly for kind, poly, _ in CRCS}
    both = product(polys["CRC32"], polys["CRC32C"])
    joint = [multiplier(bits, both, True) for bits in (1024 + 64, 1024)]
    return "\n".join(lines + [
        "};",
        "",
        *guard_gaps(polys["DIF_CRC"]),
        "",
        *guard_tables(polys["DIF_CRC"]),
        "",
        "/* Past 128 bytes, reflected, modulo the product of CRC32's and CRC32C's polynomials. */",
        f"static const uint64_t joint_crc_skip[2] = {{ {row(joint)} }};",
        "/* clang-format on */",
        "",
    ])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", type=Path, metavar="FILE",
                        help="fail unless FILE is what would be printed")
    check = parser.parse_args().check
    if check is None:
        print(header(), end="")
    elif check.read_text() != header():
        sys.exit(f"{check} is stale: write it again with {sys.argv[0]}")


if __name__ == "__main__":
    main()
