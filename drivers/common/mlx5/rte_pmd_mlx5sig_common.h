/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef RTE_PMD_MLX5SIG_COMMON_H
#define RTE_PMD_MLX5SIG_COMMON_H

/**
 * @file
 * Calls that all mlx5sig drivers share: capabilities, memory, counters, tracing and faults.
 * A device is named as rte_cryptodev_name_get() or rte_compressdev_name_get() names it.
 * All calls are thread safe.
 */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A release as a number that grows, for the preprocessor too. */
#define RTE_PMD_MLX5SIG_VERSION_NUM(major, minor, patch) ((major) << 16 | (minor) << 8 | (patch))
/** The release of these headers. Compare it with RTE_PMD_MLX5SIG_VERSION_NUM(). */
#define RTE_PMD_MLX5SIG_VERSION RTE_PMD_MLX5SIG_VERSION_NUM(0, 1, 0)

/** What follows each block. */
enum rte_pmd_mlx5sig_kind {
	RTE_PMD_MLX5SIG_NONE,
	/** 8 bytes, big-endian: CRC-16 guard (2), application tag (2), reference tag (4). */
	RTE_PMD_MLX5SIG_T10DIF,
	/** The same with the IP checksum as the guard. */
	RTE_PMD_MLX5SIG_T10DIF_IP,
	/** 4 bytes, big-endian. Unreflected (CRC-32/BZIP2), so not zlib's CRC. */
	RTE_PMD_MLX5SIG_CRC32,
	/** 4 bytes, little-endian. */
	RTE_PMD_MLX5SIG_CRC32C,
	/** 8 bytes, little-endian: CRC64-XP10, which is CRC-64/NVME. */
	RTE_PMD_MLX5SIG_CRC64,
	/**
	 * One CRC32C after the op's whole data, of any length: NVMe/TCP's data digest.
	 * The other side must have no signature. With a cipher it covers the ciphertext.
	 */
	RTE_PMD_MLX5SIG_MESSAGE_CRC32C,
	/**
	 * NVMe's 16 bytes with a 32-bit guard, big-endian: CRC32C (4), application tag (2), a
	 * storage tag that is written as zero and not checked (2), reference tag (8).
	 */
	RTE_PMD_MLX5SIG_NVME32,
	/** NVMe's 16 bytes with a 64-bit guard: CRC64 (8), application tag (2), reference tag (6).
	 */
	RTE_PMD_MLX5SIG_NVME64,
};

/** What an adapter may have besides signatures. */
enum rte_pmd_mlx5sig_engine {
	RTE_PMD_MLX5SIG_ENGINE_AES_XTS,
	RTE_PMD_MLX5SIG_ENGINE_AES_GCM, /**< Never with wrapped keys. */
	RTE_PMD_MLX5SIG_ENGINE_DMA,
	RTE_PMD_MLX5SIG_ENGINE_COMPRESS_DEFLATE,
	RTE_PMD_MLX5SIG_ENGINE_DECOMPRESS_DEFLATE,
	RTE_PMD_MLX5SIG_ENGINE_DECOMPRESS_LZ4, /**< compressdev has LZ4 from DPDK 23.03 on. */
};

/** An engine's name, such as "aes-xts"; NULL past the last one. */
const char *rte_pmd_mlx5sig_engine_name(unsigned int engine);

/** A device's adapter, whichever driver uses it. Later releases may append members. */
struct rte_pmd_mlx5sig_info {
	char model[32]; /**< softhca's, as the argument model names it; empty if unknown. */
	char cpu_path[16]; /**< The one in use, as the argument cpu names it; empty on a card. */
	uint32_t engines; /**< Bit n stands for value n of enum rte_pmd_mlx5sig_engine. */
	uint32_t signatures; /**< Bit n stands for value n of enum rte_pmd_mlx5sig_kind. */
	bool is_softhca; /**< Otherwise it is a card. */
	bool wrapped_keys; /**< XTS keys must be wrapped. Otherwise they must be plain. */
	uint8_t reserved[6];
};

/**
 * Describe a device's adapter.
 *
 * @param size
 *   sizeof(*info).
 * @return
 *   0, -EINVAL for NULL, or -ENODEV if no mlx5sig device has that name.
 */
int rte_pmd_mlx5sig_info_get(const char *name, struct rte_pmd_mlx5sig_info *info, size_t size);

/** A feature that the adapter got wrong in the driver's self-test. */
struct rte_pmd_mlx5sig_withheld {
	char feature[32]; /**< Such as "aes-xts". */
	char reason[160];
};

/**
 * List what a device withholds. Its capabilities and its info leave that out, and a session or
 * xform that needs it is refused. Each driver tests only the features that it uses.
 *
 * @param index
 *   From 0 up.
 * @return
 *   0, -EINVAL for NULL, -ENOENT past the last one, or -ENODEV if no mlx5sig device has that name.
 */
int rte_pmd_mlx5sig_withheld_get(const char *name, unsigned int index,
				 struct rte_pmd_mlx5sig_withheld *withheld);

/**
 * Register memory with every mlx5sig device that exists, as one region.
 *
 * This is optional: the first op that touches unknown memory registers the pages it needs.
 * Doing it beforehand keeps that system call out of the data path, and the region is never evicted.
 *
 * @return
 *   0, -EINVAL for an empty range, -EFAULT if it is not mapped, or another negative errno.
 */
int rte_pmd_mlx5sig_memory_register(void *addr, size_t len);

/**
 * Make every mlx5sig device forget the pages that a range touches.
 *
 * An adapter keeps the pages that were registered, whatever is mapped at their address later.
 * So call this before unmapping or freeing memory that ops have used. No op that uses those pages
 * may be in flight. DPDK's heaps need no call, as the drivers follow its memory events; but with
 * --legacy-mem or --no-huge there are none, and an external heap's memory needs one too.
 *
 * @return
 *   0, also if nothing was registered there, or -EINVAL for an empty range.
 */
int rte_pmd_mlx5sig_memory_unregister(void *addr, size_t len);

/** Counters of one device. Later releases may append members. */
struct rte_pmd_mlx5sig_counters {
	/* Sums over the queue pairs, cleared with the device's statistics. */
	uint64_t doorbells;
	uint64_t wqe_groups; /**< Transfers posted, each with the WQEs that prepare it. */
	uint64_t signature_errors; /**< Signature error completions. */
	uint64_t recoveries; /**< Times that a queue pair was stopped to be brought back. */
	uint64_t timeouts; /**< Recoveries that a silent adapter caused. */
	/* What exists now. */
	uint64_t regions; /**< Regions of the application's memory that have a key. */
	uint64_t keys; /**< Encryption keys in the adapter. */
	uint64_t adapter_objects; /**< Objects of all kinds, by softhca's own count; 0 on a card. */
};

/**
 * Read a device's counters.
 *
 * @param size
 *   sizeof(*counters).
 * @return
 *   0, -EINVAL for NULL, or -ENODEV if no mlx5sig device has that name.
 */
int rte_pmd_mlx5sig_counters_get(const char *name, struct rte_pmd_mlx5sig_counters *counters,
				 size_t size);

/** The log type of the trace. Its messages have level info, which is the type's default. */
#define RTE_PMD_MLX5SIG_TRACE_LOG "pmd.trace.mlx5sig"

/**
 * Start or stop writing a device's commands, WQEs and CQEs to DPDK's log, decoded and without key
 * material. Traffic may be running. The device argument trace=1 does this from the probe on.
 *
 * @return
 *   0, or -ENODEV if no mlx5sig device has that name.
 */
int rte_pmd_mlx5sig_trace_set(const char *name, bool on);

/** Faults that softhca can stage. A transfer is a WQE that moves data: RDMA or MMO. */
enum rte_pmd_mlx5sig_fault {
	/** A command fails. Commands that destroy an object are not counted. */
	RTE_PMD_MLX5SIG_FAULT_COMMAND,
	/** The adapter has no memory for a new object. */
	RTE_PMD_MLX5SIG_FAULT_ALLOCATION,
	/** A WQE of any kind fails before it starts. */
	RTE_PMD_MLX5SIG_FAULT_WQE,
	/** A transfer fails before its first write. */
	RTE_PMD_MLX5SIG_FAULT_BEFORE_WRITES,
	/** A transfer fails with about half of its output written. */
	RTE_PMD_MLX5SIG_FAULT_MIDWAY,
	/** A transfer fails after its last write. */
	RTE_PMD_MLX5SIG_FAULT_AFTER_WRITES,
	/** A transfer writes its output, and its queue is then flushed with no WQE to blame. */
	RTE_PMD_MLX5SIG_FAULT_FLUSH,
	/** A transfer writes its output, and its queue is then silent until it is stopped. */
	RTE_PMD_MLX5SIG_FAULT_STALL,
	/** At a transfer the adapter dies: no WQE runs and commands fail, until this is disarmed.
	 */
	RTE_PMD_MLX5SIG_FAULT_DEATH,
	/** A doorbell is lost. The next one finds its work, and so does softhca's thread. */
	RTE_PMD_MLX5SIG_FAULT_DOORBELL,
	/**
	 * A WQE that fails, for any reason, is reported only after later WQEs have run as far as
	 * their fences and RC's order allow, as on a card. Each failing WQE is a chance.
	 */
	RTE_PMD_MLX5SIG_FAULT_LATE_ERROR,
	/**
	 * A send or RDMA of 512 bytes or more succeeds with a bit of its first block flipped. Of
	 * local ops, only those that check a guard as they write their output are chances.
	 */
	RTE_PMD_MLX5SIG_FAULT_CORRUPTION,
	/** At a WQE the port goes down, until this is disarmed. Local ops go on. */
	RTE_PMD_MLX5SIG_FAULT_PORT_DOWN,
	/** At a WQE the adapter is removed: all work is flushed, and commands fail. */
	RTE_PMD_MLX5SIG_FAULT_REMOVAL,
};

/**
 * Arm or disarm one kind of fault. The kinds are independent of each other.
 *
 * @param nth
 *   The fault strikes at the nth chance from now: 1 is the next. 0 disarms it.
 * @param period
 *   It strikes again at every period-th chance after that; 0 for once only.
 * @return
 *   0, -ENODEV, -EINVAL for an unknown kind, or -ENOTSUP if the adapter is a card.
 */
int rte_pmd_mlx5sig_fault_inject(const char *name, enum rte_pmd_mlx5sig_fault fault, uint32_t nth,
				 uint32_t period);

#ifdef __cplusplus
}
#endif

#endif
