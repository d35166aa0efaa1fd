// SPDX-License-Identifier: MIT
#include "perfetto/calls/pairs.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/text.h"

/*
 * Two events pair if they are of one system and their names fit `entry` and `exit`, in which a
 * star stands for the same text. That text, or else `name`, names the slice. A rule applies only
 * where the formats have its fields, but for `label`.
 *
 * Names alone prove nothing, so this lists only events that one task emits on either side of one
 * call. Among those that look the part and are not: block_io_start and _done, which an interrupt
 * ends; kvm_entry and _exit, where an exit may have no entry; kvm_vmgexit_enter, which follows
 * its _exit; ksm_enter and _exit, which span a process's life; ext4_write_begin and _end, which
 * are the starts of two calls; netif_receive_skb_list_entry, which comes once a packet; and the
 * _start events that arm a timer.
 */
struct rule {
	const char *system; /* a glob */
	const char *entry;
	const char *exit;
	const char *name;
	const char *key;
	const char *label;
	const char *phase;
	const char *const *key_names;
	unsigned int traits;
};

#define PROBE (PAIR_PROBE | PAIR_RECURSIVE)

// clang-format off
static const char *const softirqs[] = {
	"HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "IRQ_POLL", "TASKLET", "SCHED", "HRTIMER", "RCU",
	NULL
};

static const struct rule rules[] = {
	{ "*", "*", "*__return", .traits = PROBE },
	{ "*", "*", "*_return", .traits = PROBE },
	{ "*", "*", "*_ret", .traits = PROBE },
	{ "*", "*", "*_exit", .traits = PROBE },
	{ "*", "*__entry", "*__exit", .traits = PROBE },
	{ "*", "*_entry", "*_exit", .traits = PROBE },
	{ "*", "*_entry", "*_return", .traits = PROBE },
	{ "*", "*_enter", "*_exit", .traits = PROBE },

	{ "syscalls", "sys_enter_*", "sys_exit_*", .traits = PAIR_SYSCALL },
	{ "raw_syscalls", "sys_enter", "sys_exit", "", "id",
	  .traits = PAIR_SYSCALL | PAIR_NUMBERED },

	{ "irq", "irq_handler_entry", "irq_handler_exit", "irq_handler", "irq", "name",
	  .traits = PAIR_INTERRUPT },
	{ "irq", "softirq_entry", "softirq_exit", "softirq ", "vec", .key_names = softirqs,
	  .traits = PAIR_INTERRUPT | PAIR_NUMBERED },
	{ "irq", "tasklet_entry", "tasklet_exit", "tasklet", "tasklet", "func",
	  .traits = PAIR_INTERRUPT },
	{ "irq_vectors", "*_entry", "*_exit", .key = "vector", .traits = PAIR_INTERRUPT },
	{ "ipi", "ipi_entry", "ipi_exit", "ipi", .key = "reason", .traits = PAIR_INTERRUPT },
	{ "powerpc", "irq_entry", "irq_exit", "irq", .traits = PAIR_INTERRUPT },
	{ "powerpc", "timer_interrupt_entry", "timer_interrupt_exit", "timer_interrupt",
	  .traits = PAIR_INTERRUPT },
	{ "timer", "timer_expire_entry", "timer_expire_exit", "timer_expire", "timer", "function",
	  .traits = PAIR_INTERRUPT },
	{ "timer", "hrtimer_expire_entry", "hrtimer_expire_exit", "hrtimer_expire", "hrtimer",
	  "function", .traits = PAIR_INTERRUPT },
	{ "csd", "*_entry", "*_exit", .key = "csd", .label = "func" },

	{ "lock", "contention_begin", "contention_end", "contention", "lock_addr",
	  .phase = "flags" },
	{ "mmap_lock", "mmap_lock_start_locking", "mmap_lock_acquire_returned", "mmap_lock_wait",
	  .key = "mm" },
	{ "dma_fence", "*_start", "*_end", .key = "seqno" },
	{ "workqueue", "*_start", "*_end", .key = "work", .label = "function" },
	{ "sched", "sched_*_start", "sched_*_end", .key = "work", .label = "function" },
	{ "initcall", "*_start", "*_finish", .key = "func", .label = "func" },

	{ "vmscan", "mm_vmscan_*_begin", "mm_vmscan_*_end", .traits = PAIR_RECURSIVE },
	{ "vmscan", "mm_*_start", "mm_*_end", .key = "shr", .label = "shrink" },
	{ "compaction", "mm_*_begin", "mm_*_end", .key = "zone_start" },
	{ "net", "napi_*_entry", "napi_*_exit", .traits = PAIR_RECURSIVE },
	{ "net", "netif_rx_entry", "netif_rx_exit", "netif_rx", .traits = PAIR_RECURSIVE },
	{ "net", "netif_receive_skb_entry", "netif_receive_skb_exit", "netif_receive_skb",
	  .traits = PAIR_RECURSIVE },

	{ "ext4", "*_enter", "*_exit", .key = "ino" },
	{ "ext4", "*_enter", "*_exit", .key = "dev" },
	{ "ext4", "ext4_fc_commit_start", "ext4_fc_commit_stop", "ext4_fc_commit", .key = "dev" },
	{ "jbd2", "jbd2_start_commit", "jbd2_end_commit", "jbd2_commit", .key = "transaction" },
	{ "jbd2", "*_enter", "*_exit", .key = "dev" },
	{ "btrfs", "*_enter", "*_exit", .traits = PAIR_RECURSIVE },
	{ "erofs", "*_enter", "*_exit", .key = "nid" },
	{ "f2fs", "f2fs_sync_file_enter", "f2fs_sync_file_exit", "f2fs_sync_file", .key = "ino" },
	{ "xfs", "xfs_itruncate_extents_start", "xfs_itruncate_extents_end",
	  "xfs_itruncate_extents", .key = "ino" },
	{ "writeback", "writeback_start", "writeback_written", "writeback", .key = "sb_dev" },
	{ "writeback", "writeback_single_inode_start", "writeback_single_inode",
	  "writeback_single_inode", .key = "ino" },
	{ "writeback", "writeback_write_inode_start", "writeback_write_inode",
	  "writeback_write_inode", .key = "ino" },
};
// clang-format on

/* Sets `stem` to what the pattern's star stands for, which is nothing if it has none. */
static bool fits(const char *pattern, const char *name, struct span *stem)
{
	const char *star = strchr(pattern, '*');
	size_t before, after;

	*stem = span_of("");
	if (!star)
		return strcmp(pattern, name) == 0;
	before = (size_t)(star - pattern);
	after = strlen(star + 1);
	if (strlen(name) <= before + after || strncmp(name, pattern, before) != 0 ||
	    !text_ends_with(name, star + 1))
		return false;
	*stem = span_of(name + before);
	stem->size -= after;
	return true;
}

static const struct event_type *find_entry(const struct selection *selection,
					   const struct rule *rule, const char *system,
					   struct span stem)
{
	size_t before = strcspn(rule->entry, "*");
	const char *after = rule->entry + before + (rule->entry[before] == '*');
	char name[FORMAT_NAME_MOST + 1];
	int length = snprintf(name, sizeof(name), "%.*s%.*s%s", (int)before, rule->entry,
			      (int)stem.size, (const char *)stem.data, after);

	return length > 0 && (size_t)length < sizeof(name) ? selection_find(selection, system, name)
							   : NULL;
}

static const struct field *number_field(const struct event_type *type, const char *name)
{
	return name ? format_field(type->format, name, FIELD_NUMBER) : NULL;
}

static bool bind_fields(const struct rule *rule, struct pair *pair)
{
	const struct event_type *entry = pair->types[SIDE_ENTRY], *exit = pair->types[SIDE_EXIT];
	const char *key = rule->traits == PAIR_SYSCALL ? "__syscall_nr" : rule->key;
	bool is_probe = rule->traits & PAIR_PROBE;

	pair->keys[SIDE_ENTRY] = number_field(entry, is_probe ? "__probe_ip" : key);
	pair->keys[SIDE_EXIT] = number_field(exit, is_probe ? "__probe_func" : key);
	pair->return_site = number_field(exit, "__probe_ret_ip");
	pair->phase = number_field(entry, rule->phase);
	pair->label = number_field(entry, rule->label);
	if (rule->label && !pair->label)
		pair->label = format_field(entry->format, rule->label, FIELD_STRING);
	if (is_probe != (pair->return_site != NULL))
		return false;
	if (pair->keys[SIDE_ENTRY] && pair->keys[SIDE_EXIT])
		return true;
	pair->keys[SIDE_ENTRY] = pair->keys[SIDE_EXIT] = NULL;
	return !is_probe && !rule->key;
}

bool pair_find(const struct selection *selection, const struct event_type *exit, struct pair *pair)
{
	if (!exit->format || !selection->keeps_type[exit->index] || !is_pairable(exit))
		return false;
	for (const struct rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++) {
		const struct event_type *entry;
		struct span stem;

		if (!fits(rule->exit, exit->name, &stem) || fnmatch(rule->system, exit->system, 0))
			continue;
		entry = find_entry(selection, rule, exit->system, stem);
		*pair = (struct pair){ .types = { entry, exit },
				       .name_prefix = rule->traits & PAIR_SYSCALL ? "sys_" : "",
				       .name = rule->name ? span_of(rule->name) : stem,
				       .key_names = rule->key_names,
				       .traits = rule->traits };
		if (is_pairable(entry) && bind_fields(rule, pair))
			return true;
	}
	return false;
}
