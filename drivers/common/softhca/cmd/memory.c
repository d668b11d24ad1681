/* SPDX-License-Identifier: BSD-3-Clause */

/* Commands that make UMEMs, mkeys and PSVs. */

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cmd/command.h"
#include "core/qp.h"
#include "mem/mw.h"

#define WRITE_RIGHTS (PRM_UMR_LOCAL_WRITE | PRM_UMR_REMOTE_WRITE | PRM_UMR_ATOMIC)

/*
 * The kernel would pin every page, and so fail on a hole or on missing rights. That would cost
 * memory here: msync() finds holes without touching a page, and the rights are tried at both ends.
 */
static bool
is_mapped(uint64_t address, uint64_t length, bool writable)
{
	const uint64_t page = sysconf(_SC_PAGESIZE);
	const int advice = writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;
	uint8_t *first = (uint8_t *)(uintptr_t)(address / page * page);
	uint8_t *last = (uint8_t *)(uintptr_t)((address + length - 1) / page * page);

	if (address + length <= address || msync(first, address % page + length, MS_ASYNC) != 0)
		return false;
	/* Before Linux 5.14 the advice is unknown, even for no bytes. */
	return madvise(first, 0, advice) != 0 ||
	       (madvise(first, page, advice) == 0 && madvise(last, page, advice) == 0);
}

static void
release_umem(struct softhca *hca, struct shca_object *object)
{
	hca->registered_bytes -= ((struct shca_umem *)object)->length;
}

void
shca_create_umem(struct shca_command *command)
{
	const struct prm_create_umem request = prm_create_umem_load(command->in);
	struct softhca *hca = command->hca;
	const uint64_t limit = (uint64_t)hca->config.memlock_kib << 10;
	struct shca_umem *umem;

	SHCA_REQUIRE(command, is_mapped(request.address, request.length, request.writable),
		     "the %" PRIu64 " bytes at 0x%" PRIx64 " are not mapped for %s", request.length,
		     request.address, request.writable ? "writing" : "reading");
	if (limit != 0 && request.length > limit - hca->registered_bytes)
		shca_reject(command, PRM_STATUS_NO_RESOURCES,
			    "%" PRIu64 " more bytes would exceed memlock_kib=%u", request.length,
			    hca->config.memlock_kib);
	umem = shca_command_new(command, SHCA_UMEM, sizeof(*umem));
	if (umem == NULL)
		return;
	hca->registered_bytes += request.length;
	umem->object.release = release_umem;
	umem->any_page_size = request.any_page_size;
	umem->memory = (uint8_t *)(uintptr_t)request.address;
	umem->length = request.length;
	umem->writable = request.writable;
	shca_command_created(command, &umem->object);
}

uint8_t *
shca_umem_range(struct shca_command *command, const struct shca_umem *umem, uint64_t offset,
		uint64_t length, bool writes, size_t alignment)
{
	if (umem == NULL)
		return NULL;
	SHCA_REQUIRE(command, offset <= umem->length && length <= umem->length - offset,
		     "%" PRIu64 " bytes at offset %" PRIu64 " overrun the %" PRIu64 " of UMEM 0x%x",
		     length, offset, umem->length, umem->object.number);
	SHCA_REQUIRE(command, umem->writable || !writes, "UMEM 0x%x is read-only",
		     umem->object.number);
	SHCA_REQUIRE(command, ((uintptr_t)umem->memory + offset) % alignment == 0,
		     "offset %" PRIu64 " of UMEM 0x%x is not aligned to %zu bytes", offset,
		     umem->object.number, alignment);
	return command->status == PRM_STATUS_OK ? umem->memory + offset : NULL;
}

uint8_t *
shca_umem_ring(struct shca_command *command, const struct shca_umem *umem, uint64_t offset,
	       uint64_t length, bool writes)
{
	SHCA_REQUIRE(command, umem == NULL || offset == 0 || !umem->any_page_size,
		     "a ring at offset %" PRIu64
		     " needs a UMEM that was registered with its page size",
		     offset);
	return shca_umem_range(command, umem, offset, length, writes, PRM_WQEBB_SIZE);
}

_Atomic uint32_t *
shca_umem_record(struct shca_command *command, const struct shca_umem *umem, uint64_t offset,
		 bool writes)
{
	return (_Atomic uint32_t *)shca_umem_range(command, umem, offset, PRM_RECORD_SIZE, writes,
						   sizeof(uint32_t));
}

/* The entries themselves are checked when they are used: existing drivers start with zeros. */
static void
check_indirect(struct shca_command *command, const struct prm_mkc *mkc, uint32_t entries)
{
	const struct prm_caps *caps = &command->hca->caps;
	const bool is_ksm = mkc->access_mode == PRM_ACCESS_MODE_KSM;

	SHCA_REQUIRE(command, !is_ksm || !mkc->umr_enable,
		     "a KSM mkey takes no UMR: use access mode KLM (2)");
	SHCA_REQUIRE(command,
		     (is_ksm || mkc->translation_octowords % PRM_ENTRY_ALIGN == 0) &&
			     mkc->translation_octowords <= UINT32_C(1)
								   << caps->log_max_klm_list_size,
		     "room for %u entries: it must be a multiple of 4, and at most 2^%u",
		     mkc->translation_octowords, caps->log_max_klm_list_size);
	SHCA_REQUIRE(command, entries <= mkc->translation_octowords,
		     "%u entries do not fit room for %u", entries, mkc->translation_octowords);
	if (command->in_len < PRM_MAILBOX_SIZE + (size_t)entries * PRM_DS_SIZE)
		shca_reject(command, PRM_STATUS_BAD_INPUT_LENGTH,
			    "the input is too short for %u entries", entries);
	SHCA_REQUIRE(command,
		     mkc->bsf_octowords % PRM_BSF_DS == 0 && mkc->bsf_octowords <= 2 * PRM_BSF_DS,
		     "room for %u BSF octowords: it must be 0, 4 or 8", mkc->bsf_octowords);
	SHCA_REQUIRE(command, mkc->crypto_enable <= (mkc->bsf_octowords != 0),
		     "crypto_enable is %u: it must be 0, or 1 with room for a BSF",
		     mkc->crypto_enable);
}

static void
release_mkey(struct softhca *hca, struct shca_object *object)
{
	struct shca_mkey *mkey = (struct shca_mkey *)object;

	shca_mw_unbind(hca, mkey);
	explicit_bzero(mkey->bsf, sizeof(mkey->bsf)); /* a crypto BSF holds a key tag */
}

void
shca_create_mkey(struct shca_command *command)
{
	const struct prm_create_mkey request = prm_create_mkey_load(command->in);
	const struct prm_mkc mkc = prm_mkc_load(command->in + PRM_HEADER_SIZE);
	const struct prm_soft_mkey soft = prm_soft_mkey_load(command->in);
	const uint32_t index = soft.index;
	const bool direct = mkc.access_mode == PRM_ACCESS_MODE_MTT;
	const uint32_t capacity = direct ? 0 : mkc.translation_octowords;
	struct shca_object *pd = shca_command_find(command, SHCA_PD, mkc.pd);
	struct shca_umem *umem = NULL;
	struct shca_mkey *mkey;
	uint8_t *memory = NULL;

	SHCA_REQUIRE(command, mkc.access_mode_high == 0 && mkc.access_mode >= PRM_ACCESS_MODE_MTT,
		     "access mode %u: the adapter has MTT (1), KLM (2) and KSM (3)",
		     mkc.access_mode_high << 2 | mkc.access_mode);
	SHCA_REQUIRE(command, !mkc.length64, "an mkey cannot span all addresses");
	SHCA_REQUIRE(command,
		     mkc.relaxed_ordering_write || !command->hca->caps.mkey_needs_relaxed_ordering,
		     "this adapter needs relaxed_ordering_write in a new mkey");
	/* Binding counts a region's users, which a doorbell may not do without the lock. */
	SHCA_REQUIRE(command, !soft.is_window || command->hca->has_thread,
		     "a window needs exec=thread");
	if (direct) {
		SHCA_REQUIRE(command,
			     request.umem_valid && !mkc.umr_enable && !mkc.bsf_enable &&
				     !mkc.crypto_enable,
			     "a direct mkey needs a UMEM, and takes no UMR, BSF or cipher");
		umem = shca_command_find(command, SHCA_UMEM, request.umem);
		memory = shca_umem_range(command, umem, request.umem_offset, mkc.length,
					 shca_mkey_flags(&mkc, WRITE_RIGHTS) != 0, 1);
	} else {
		check_indirect(command, &mkc, request.entries);
	}
	SHCA_REQUIRE(command,
		     index == 0 || (index >= SHCA_FIRST_NUMBER && index >> SHCA_LOG_MAX_KEYS == 0),
		     "mkey index 0x%x is out of range; give 0 for any", index);
	mkey = shca_command_new(command, SHCA_MKEY, sizeof(*mkey) + (size_t)capacity * PRM_DS_SIZE);
	if (mkey == NULL)
		return;

	/* The index is a wish. */
	if (index != 0 && shca_find(command->hca, SHCA_MKEY, index) == NULL)
		mkey->object.number = index;
	mkey->key = mkey->object.number << PRM_KEY_TAG_BITS | mkc.key_tag;
	mkey->flags = shca_mkey_flags(&mkc, UINT32_MAX);
	mkey->pd = mkc.pd;
	mkey->qpn = mkc.qpn;
	mkey->start = mkc.start_address;
	mkey->length = mkc.length;
	shca_object_needs(&mkey->object, pd);
	if (direct) {
		mkey->kind = SHCA_MKEY_DIRECT;
		mkey->memory = memory;
		mkey->takes_windows = soft.takes_windows;
		shca_object_needs(&mkey->object, &umem->object);
	} else {
		mkey->object.release = release_mkey;
		mkey->kind = SHCA_MKEY_INDIRECT;
		mkey->is_window = soft.is_window;
		mkey->umr_enabled = mkc.umr_enable;
		mkey->crypto_enabled = mkc.crypto_enable;
		mkey->bsf_capacity = mkc.bsf_octowords;
		mkey->entry_capacity = capacity;
		mkey->entry_count = request.entries;
		memcpy(mkey->entries, command->in + PRM_MAILBOX_SIZE,
		       (size_t)request.entries * PRM_DS_SIZE);
		if (mkc.access_mode == PRM_ACCESS_MODE_KSM)
			for (uint32_t i = 0; i < request.entries; i++)
				PRM_SET(prm_klm, mkey->entries[i], byte_count,
					UINT32_C(1) << mkc.log_page_size);
	}
	shca_command_created(command, &mkey->object);
}

void
shca_create_psv(struct shca_command *command)
{
	const struct prm_create_psv request = prm_create_psv_load(command->in);
	struct shca_object *pd = shca_command_find(command, SHCA_PD, request.pd);
	struct shca_psv *psv;

	SHCA_REQUIRE(command, request.count == 1, "%u PSVs: a program makes one at a time",
		     request.count);
	psv = shca_command_new(command, SHCA_PSV, sizeof(*psv));
	if (psv == NULL)
		return;
	psv->pd = request.pd;
	shca_object_needs(&psv->object, pd);
	shca_object_publish(command->hca, &psv->object);
	PRM_SET(prm_create_psv_out, command->out, psv, psv->object.number);
}
