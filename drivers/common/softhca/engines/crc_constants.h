/* SPDX-License-Identifier: BSD-3-Clause */

/* Written by devtools/crc-constants.py. */

#include "internal.h"

/* clang-format off */
static const struct crc_constants crc_constants[] = {
	[SHCA_SIG_DIF_CRC] = {
		.width = 16,
		.skip = {
			{ 0x6ee3000000000000, 0xe7b5000000000000 },
			{ 0x044c000000000000, 0xe658000000000000 },
			{ 0x9d9d000000000000, 0x7cf5000000000000 },
			{ 0xdccf000000000000, 0x4b0b000000000000 },
		},
		.finish = {
			{ 0xa497000000000000, 0x044c000000000000 },
			{ 0xe7b5000000000000, 0xad18000000000000 },
			{ 0x06df000000000000, 0x6ee3000000000000 },
			{ 0x8bb7000000000000, 0x2d56000000000000 },
		},
		.barrett = { 0xf65a57f81d33a48a, 0x8bb7000000000000 },
	},
	[SHCA_SIG_CRC32] = {
		.width = 32,
		.skip = {
			{ 0xcd8c54b500000000, 0xab40b71e00000000 },
			{ 0xd3504ec700000000, 0x57a8445500000000 },
			{ 0x022ffca500000000, 0x9d9ee22f00000000 },
			{ 0x1851689900000000, 0xa3dc855100000000 },
		},
		.finish = {
			{ 0x766f1b7800000000, 0xd3504ec700000000 },
			{ 0xab40b71e00000000, 0xc053585d00000000 },
			{ 0x17d3315d00000000, 0xcd8c54b500000000 },
			{ 0x04c11db700000000, 0xf200aa6600000000 },
		},
		.barrett = { 0x04d101df481b4e5a, 0x04c11db700000000 },
	},
	[SHCA_SIG_CRC32C] = {
		.width = 32,
		.skip = {
			{ 0x000000003da6d0cb, 0x00000000ba4fc28e },
			{ 0x00000000740eef02, 0x000000009e4addf8 },
			{ 0x000000006992cea2, 0x000000000d3b6092 },
			{ 0x00000000dcb17aa4, 0x00000000b9e02b86 },
		},
		.finish = {
			{ 0x000000009e4addf8, 0x000000001c291d04 },
			{ 0x00000000ddc0152b, 0x000000003da6d0cb },
			{ 0x00000000ba4fc28e, 0x00000000f20c0dfe },
			{ 0x00000000493c7d27, 0x0000000000000001 },
		},
		.barrett = { 0x4869ec38dea713f1, 0x0000000105ec76f1 },
	},
	[SHCA_SIG_CRC64] = {
		.width = 64,
		.skip = {
			{ 0xb0bc2e589204f500, 0xe1e0bb9d45d7a44c },
			{ 0x0c32cdb31e18a84a, 0x62242240ace5045a },
			{ 0xa1ca681e733f9c40, 0x5f852fb61e8d92dc },
			{ 0x37ccd3e14069cabc, 0xa043808c0f782663 },
		},
		.finish = {
			{ 0x62242240ace5045a, 0xbdd7ac0ee1a4a0f0 },
			{ 0xa3ffdc1fe8e82a8b, 0xb0bc2e589204f500 },
			{ 0xe1e0bb9d45d7a44c, 0xeadc41fd2ba3d420 },
			{ 0x21e9761e252621ac, 0x0000000000000001 },
		},
		.barrett = { 0x27ecfa329aef9f77, 0x34d926535897936b },
	},
};
/* clang-format on */
