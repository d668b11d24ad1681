/* SPDX-License-Identifier: BSD-3-Clause */

/* Decodes the UMR WQE: an mkey's context, its translation entries and its BSFs. */

#include <inttypes.h>

#include "decode/walk.h"
#include "prm/prm_bsf.h"

static uint64_t
walk_strided(struct prm_walk *walk, size_t at, size_t room)
{
	const struct prm_strided_header header = prm_strided_header_load(walk->bytes + at);
	uint64_t cycle_bytes = 0;

	SHOW(walk, prm_strided_header, at);
	for (size_t i = 1; i <= header.entries && i < room; i++) {
		const uint8_t *entry = SHOW(walk, prm_strided_entry, at + i * PRM_DS_SIZE);

		if (entry == NULL)
			return 0;
		cycle_bytes += PRM_GET(prm_strided_entry, entry, byte_count);
	}
	if (header.entries >= room)
		prm_walk_problem(walk, "the strided block has %u entries, but room for %zu",
				 header.entries, room - 1);
	else if (cycle_bytes != header.cycle_bytes)
		prm_walk_problem(walk, "cycle_bytes is %u, but the entries supply %" PRIu64,
				 header.cycle_bytes, cycle_bytes);
	return (uint64_t)header.cycle_bytes * header.cycles;
}

uint64_t
prm_walk_entries(struct prm_walk *walk, size_t at, size_t count)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < count && prm_walk_has(walk, "klm", at, prm_klm_size);
	     i++, at += prm_klm_size) {
		const struct prm_klm klm = prm_klm_load(walk->bytes + at);

		if (i == 0 && klm.mkey == PRM_STRIDED_MARKER)
			return walk_strided(walk, at, count);
		/* An all-zero entry is padding, and is not shown. */
		if (!prm_is_zero(walk->bytes + at, prm_klm_size))
			SHOW(walk, prm_klm, at);
		bytes += klm.byte_count;
	}
	return bytes;
}

static const char *
crc_name(unsigned int format)
{
	switch (format & ~(PRM_FORMAT_ZERO_SEED | PRM_FORMAT_EACH_BLOCK)) {
	case PRM_FORMAT_CRC32:
		return "CRC32";
	case PRM_FORMAT_CRC32C:
		return "CRC32C";
	case PRM_FORMAT_CRC64:
		return "CRC64-XP10";
	default:
		return NULL;
	}
}

static const char *
old_format_name(unsigned int format)
{
	switch (format) {
	case PRM_OLD_FORMAT_CRC_COUNTING:
		return "T10-DIF (old selector, counting), CRC guard";
	case PRM_OLD_FORMAT_CRC_FIXED:
		return "T10-DIF (old selector, fixed), CRC guard";
	case PRM_OLD_FORMAT_IP_COUNTING:
		return "T10-DIF (old selector, counting), IP guard";
	case PRM_OLD_FORMAT_IP_FIXED:
		return "T10-DIF (old selector, fixed), IP guard";
	default:
		return NULL;
	}
}

struct domain {
	const char *name;
	const char *section_name;
	const char *old_section_name;
	size_t section;
	unsigned int selector;
	unsigned int format;
	unsigned int message_format;
};

static void
describe_blocks(struct prm_walk *walk, const struct domain *domain, const char *signature,
		const char *seed)
{
	if (prm_selector_bytes(domain->selector) == 0)
		prm_walk_problem(walk, "%s: %s, but selector %u gives no block size", domain->name,
				 signature, domain->selector);
	else if (domain->selector == PRM_SELECTOR_1M)
		prm_walk_note(walk, "%s: %s, blocks of 1 MiB or 1 GiB%s", domain->name, signature,
			      seed);
	else
		prm_walk_note(walk, "%s: %s, %u-byte blocks%s", domain->name, signature,
			      prm_selector_bytes(domain->selector), seed);
}

static const char *
seed_text(bool is_ones)
{
	return is_ones ? ", seed all ones" : ", seed 0";
}

static void
walk_domain(struct prm_walk *walk, const struct domain *domain, bool has_sections)
{
	const struct prm_dif dif = prm_dif_load(walk->bytes + domain->section);
	const char *old_format = old_format_name(domain->format);

	if (old_format != NULL)
		prm_walk_show(walk, domain->old_section_name, &prm_old_section_layout,
			      domain->section);
	else if (!prm_is_zero(walk->bytes + domain->section, prm_dif_size))
		prm_walk_show(walk, domain->section_name, &prm_dif_layout, domain->section);

	if (old_format != NULL)
		describe_blocks(walk, domain, old_format, "");
	else if (crc_name(domain->format) != NULL)
		describe_blocks(walk, domain, crc_name(domain->format),
				seed_text(!(domain->format & PRM_FORMAT_ZERO_SEED)));
	else if (domain->format != 0)
		prm_walk_problem(walk, "%s: there is no block format 0x%x", domain->name,
				 domain->format);
	else if (dif.valid && !has_sections)
		prm_walk_problem(walk, "%s: the BSF's size leaves out its T10-DIF section",
				 domain->name);
	else if (dif.valid && dif.guard != PRM_GUARD_CRC && dif.guard != PRM_GUARD_IP)
		prm_walk_problem(walk, "%s: there is no guard type %u", domain->name, dif.guard);
	else if (dif.valid)
		describe_blocks(walk, domain,
				dif.guard == PRM_GUARD_CRC ? "T10-DIF, CRC guard" :
							     "T10-DIF, IP guard",
				seed_text(dif.seed_ones));
	else if (domain->message_format == 0)
		prm_walk_note(walk, "%s: no signature", domain->name);

	if (crc_name(domain->message_format) != NULL)
		prm_walk_note(walk, "%s: %s of the whole message%s", domain->name,
			      crc_name(domain->message_format),
			      seed_text(!(domain->message_format & PRM_FORMAT_ZERO_SEED)));
	else if (domain->message_format != 0)
		prm_walk_problem(walk, "%s: there is no message format 0x%x", domain->name,
				 domain->message_format);
}

static void
walk_signature(struct prm_walk *walk, size_t at)
{
	const struct prm_sig_bsf bsf = prm_sig_bsf_load(walk->bytes + at);
	const struct domain domains[] = {
		{ "wire", "wire_dif", "wire_old_section", at + PRM_BSF_WIRE_SECTION,
		  bsf.same_blocks ? bsf.mem_selector : bsf.wire_selector, bsf.wire_format,
		  bsf.wire_message_format },
		{ "memory", "mem_dif", "mem_old_section", at + PRM_BSF_MEM_SECTION,
		  bsf.mem_selector, bsf.mem_format, bsf.mem_message_format },
	};

	SHOW(walk, prm_sig_bsf, at);
	if (bsf.same_blocks)
		prm_walk_note(walk,
			      "both domains have the same blocks, and the copy mask is 0x%02x",
			      bsf.wire_selector);
	walk_domain(walk, &domains[0], bsf.size >= PRM_BSF_SIZE_FULL);
	walk_domain(walk, &domains[1], bsf.size >= PRM_BSF_SIZE_FULL);
}

static void
walk_crypto(struct prm_walk *walk, size_t at)
{
	static const char *const orders[] = {
		[PRM_ORDER_WIRE_WITH_FIELDS] = "on the wire, fields included",
		[PRM_ORDER_MEMORY_WITH_FIELDS] = "in memory, fields included",
		[PRM_ORDER_WIRE_RAW] = "on the wire, fields in the clear",
		[PRM_ORDER_MEMORY_RAW] = "in memory, fields in the clear",
	};
	const uint8_t *bsf = SHOW(walk, prm_crypto_bsf, at);
	const unsigned int standard = PRM_GET(prm_crypto_bsf, bsf, standard);
	const unsigned int order = PRM_GET(prm_crypto_bsf, bsf, order);
	const unsigned int selector = PRM_GET(prm_crypto_bsf, bsf, unit_selector);

	if (standard != PRM_STANDARD_AES_XTS)
		prm_walk_problem(walk, "there is no encryption standard %u", standard);
	else if (order > PRM_ORDER_MEMORY_RAW)
		prm_walk_problem(walk, "there is no encryption order %u", order);
	else if (selector >= PRM_SIZE_SELECTORS)
		prm_walk_problem(walk, "selector %u gives no data unit size", selector);
	else if (selector == 0)
		prm_walk_note(walk, "AES-XTS, one data unit, ciphertext %s", orders[order]);
	else
		prm_walk_note(walk, "AES-XTS, %u-byte data units, ciphertext %s",
			      prm_selector_bytes(selector), orders[order]);
}

static void
walk_bsfs(struct prm_walk *walk, size_t at, unsigned int octowords)
{
	const unsigned int count = octowords / PRM_BSF_DS;

	if (octowords % PRM_BSF_DS != 0 || count > 2)
		prm_walk_problem(walk, "bsf_octowords is %u, but must be 0, 4 or 8", octowords);
	for (unsigned int i = 0; i < count && prm_walk_has(walk, "the BSF", at, PRM_BSF_SIZE);
	     i++, at += PRM_BSF_SIZE) {
		const unsigned int type = PRM_GET(prm_sig_bsf, walk->bytes + at, type);
		const unsigned int size = PRM_GET(prm_sig_bsf, walk->bytes + at, size);

		if (type == PRM_BSF_SIGNATURE)
			walk_signature(walk, at);
		else if (type == PRM_BSF_CRYPTO)
			walk_crypto(walk, at);
		else
			prm_walk_problem(walk, "there is no BSF type %u", type);
		if (count == 2 && (type != i || size != PRM_BSF_SIZE_PAIR))
			prm_walk_problem(
				walk,
				"BSF %u has type %u and size %u, but a pair is a signature and then a crypto BSF, both of size 3",
				i, type, size);
	}
}

void
prm_walk_umr(struct prm_walk *walk)
{
	const uint8_t *segment = SHOW(walk, prm_umr_ctrl, prm_ctrl_size);
	const uint8_t *mkc = SHOW(walk, prm_mkc, prm_ctrl_size + prm_umr_ctrl_size);
	unsigned int entries, bsf_octowords, ds_count;
	struct prm_umr_ctrl umr;
	uint64_t mapped;

	if (mkc == NULL)
		return;
	umr = prm_umr_ctrl_load(segment);
	entries = umr.translation_octowords;
	bsf_octowords = umr.has_offset ? 0 : umr.bsf_octowords;
	if ((umr.mask & PRM_UMR_FREE) && PRM_GET(prm_mkc, mkc, free))
		prm_walk_note(walk, "invalidates the mkey");
	if (umr.free_check > PRM_FREE_CHECK_MUST_BE_IN_USE)
		prm_walk_problem(walk, "there is no free_check %u", umr.free_check);
	if (entries % PRM_ENTRY_ALIGN != 0)
		prm_walk_problem(walk, "translation_octowords is %u, which is not a multiple of %u",
				 entries, PRM_ENTRY_ALIGN);
	ds_count = PRM_UMR_HEADER_DS + (umr.is_inline ? entries + bsf_octowords : entries > 0);
	if (ds_count != PRM_GET(prm_ctrl, walk->bytes, ds_count)) {
		prm_walk_problem(walk, "ds_count is %u, but its segments take %u",
				 (unsigned int)PRM_GET(prm_ctrl, walk->bytes, ds_count), ds_count);
		/* The list may run into a BSF, whose key tag is a secret. */
		if (walk->flags & PRM_DECODE_HIDE_SECRETS)
			return;
		walk->is_cut_short |= (size_t)ds_count * PRM_DS_SIZE > walk->len;
	}
	if (!umr.is_inline) {
		if (entries > 0)
			prm_walk_show(walk, "list", &prm_data_layout, PRM_UMR_HEADER_SIZE);
		return;
	}
	mapped = prm_walk_entries(walk, PRM_UMR_HEADER_SIZE, entries);
	if (entries > 0 && !walk->is_cut_short && !umr.has_offset && (umr.mask & PRM_UMR_LENGTH) &&
	    mapped < PRM_GET(prm_mkc, mkc, length))
		prm_walk_problem(walk,
				 "the length is %" PRIu64 ", but the entries map only %" PRIu64
				 " bytes",
				 PRM_GET(prm_mkc, mkc, length), mapped);
	walk_bsfs(walk, PRM_UMR_HEADER_SIZE + (size_t)entries * PRM_DS_SIZE, bsf_octowords);
}
