// SPDX-License-Identifier: MIT
/*
 * faults [SCENARIO]
 *
 * Runs each kind of conversion again and again, with a fault in its first call, its second, and so
 * on. Two processes share the work, in the folders that run-faults prepares.
 */
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../harness/harness.h"
#include "base/text.h"
#include "trial.h"

#define CALL_SYSTEM (CALL_ANY & ~CALL_ALLOCATE)
#define PROGRAMS "fixtures/programs/x86_64-6.1/"
#define SYMFS "--symfs " PROGRAMS "root "
#define MOST_REPORTS_A_SWEEP 3

static const struct scenario scenarios[] = {
	{ "file", "fixtures/x86_64-6.1/per-thread.data", "",
	  REPLACES | SUMMARIZES | EVERY_SIGNAL | SHRINKS },
	{ "nfs-replace", "fixtures/x86_64-6.1/function.data", "--file-version 6",
	  LIKE_NFS | REPLACES | SUMMARIZES },
	{ "nfs-create", "fixtures/x86_64-6.1-third/lost-at-end.data", "--compression zlib",
	  LIKE_NFS },
	{ "pipe", "fixtures/x86_64-6.1/pipe.data", "-j3", FROM_PIPE | REPLACES | EVERY_SIGNAL },
	{ "gzip", "recording.gz", "-j3 --compression zstd", FROM_PIPE | TO_STREAM },
	{ "zstd", "fixtures/s390x-6.1/zstd.data", "", REPLACES | SHRINKS },
	{ "stacks", "fixtures/x86_64-6.1/mixed-callchain.data", "--samples --kallsyms kallsyms.gz",
	  REPLACES | SUMMARIZES },
	{ "draft", "many-stacks.data", "-j3 --symfs none --kallsyms none", 0 },
	{ "deferred-stacks", "fixtures/x86_64-7.2/deferred-callchain.data", "--kallsyms none", 0 },
	{ "disorder", "fixtures/x86_64-6.1/overwrite.data", "--salvage -e sched:* -C 0-2",
	  REPLACES },
	{ "folder", "fixtures/x86_64-6.1/threads.data", "", REPLACES },
	{ "borrowed-formats", "killed.data", "--formats-from fixtures/x86_64-6.1/function.data",
	  REPLACES },
	{ "tracefs", "killed.data", "--formats-from tracefs", 0 },
	{ "large", "large.data", "-j3", REPLACES | SHRINKS },
	{ "scratch-files", "many-threads.data", "--file-version 6", IS_SLOW },
	{ "perfetto", "fixtures/x86_64-6.1/probes.data", "--format perfetto",
	  REPLACES | SUMMARIZES | SHRINKS },
	{ "perfetto-stream", "fixtures/x86_64-6.1/per-thread.data", "--format perfetto",
	  TO_STREAM },
	{ "names", PROGRAMS "stripped.data", SYMFS, 0 },
	{ "waits", PROGRAMS "by-task.data", SYMFS "--kernelshark --waits /dev/null", 0 },
	{ "languages", PROGRAMS "languages.data", SYMFS "--stack-rows --samples", 0 },
	{ "jitdump", "jit.data", "--symfs . --source-lines", 0 },
	{ "source-lines", PROGRAMS "fp.data", SYMFS "--source-lines", 0 },
	{ "packed-symbols", "packed.data", "--symfs fixtures/programs/derived/root --source-lines",
	  SUMMARIZES },
	{ "unwinding", PROGRAMS "dwarf-profile.data", SYMFS "--samples --stack-rows", REPLACES },
	{ "switches", PROGRAMS "by-task.data", "--symfs none --comm convoy", 0 },
	{ "lanes", "lanes", "--samples", SHRINKS },
	{ "implied-samples", "lanes", "--no-switches", FROM_PIPE | REPLACES | SUMMARIZES },
	{ "counters", "counters", SYMFS "--samples", 0 },
	{ "several-inputs", "part-3 part-1.gz part-2", SYMFS, REPLACES },
	{ "packed-parts", "packed-2 packed-1", "", 0 },
	{ "joined", "joined.data", "--salvage", 0 },
	{ "perfetto-stacks", "part-3 part-1.gz part-2", SYMFS "--format perfetto --source-lines",
	  0 },
	{ "perfetto-counters", "lanes", "--format perfetto --samples", 0 },
};

static const int fatal_signals[] = { SIGKILL, SIGTERM, SIGINT,  SIGHUP,  SIGQUIT,
				     SIGPIPE, SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2 };

static const char *const effect_names[] = {
	[EFFECT_NONE] = "no fault",
	[EFFECT_FAIL] = "failure",
	[EFFECT_KEEP_FAILING] = "lasting failure",
	[EFFECT_INTERRUPT] = "EINTR",
	[EFFECT_SHORTEN] = "short transfer",
	[EFFECT_SHRINK_INPUT] = "shrinking input",
	[EFFECT_SIGNAL] = "signal",
};

struct campaign {
	const struct scenario *scenario;
	struct injection *injection;
	struct buffer right;
	unsigned int faults[ARRAY_SIZE(effect_names)];
	unsigned int calls_struck;
	unsigned int broken;
};

struct shared {
	atomic_size_t next_scenario;
	struct campaign campaigns[2];
	struct injection injections[2];
};

static void report(const struct campaign *campaign, const char *complaint, int status)
{
	const struct injection *injection = campaign->injection;
	struct buffer messages = last_messages();

	printf("not ok: %s: %s", campaign->scenario->name, effect_names[injection->effect]);
	if (injection->signal_number)
		printf(" %d", injection->signal_number);
	if (injection->struck)
		printf(" in call %u, %s()", injection->turn, injection->function);
	printf(": %s (wait status %#x)\n%s", complaint, (unsigned int)status,
	       buffer_text(&messages));
	buffer_free(&messages);
}

static void sweep_calls(struct campaign *campaign, enum effect effect, unsigned int calls,
			int signal_number)
{
	const struct scenario *scenario = campaign->scenario;
	struct injection *injection = campaign->injection;
	unsigned int turn = 0, broken = 0;

	do {
		const char *complaint;
		int status;

		*injection = (struct injection){
			.effect = effect,
			.calls = calls,
			.turn = turn++,
			.signal_number = signal_number,
			.input = effect == EFFECT_SHRINK_INPUT ? INPUT : NULL,
			.like_nfs = scenario->traits & LIKE_NFS,
		};
		status = try_program(scenario, injection);
		complaint = judge(scenario, injection, status, buffer_span(&campaign->right));
		if (complaint && broken++ < MOST_REPORTS_A_SWEEP)
			report(campaign, complaint, status);
		campaign->faults[effect] += injection->struck != 0;
		campaign->calls_struck |= injection->struck;
	} while (injection->struck);
	campaign->broken += broken;
}

static void sweep_every_effect(struct campaign *campaign)
{
	const struct scenario *scenario = campaign->scenario;

	sweep_calls(campaign, EFFECT_FAIL, CALL_ANY, 0);
	sweep_calls(campaign, EFFECT_KEEP_FAILING,
		    scenario->traits & SUMMARIZES ? CALL_ANY : CALL_SYSTEM, 0);
	sweep_calls(campaign, EFFECT_INTERRUPT, CALL_READ | CALL_WRITE, 0);
	sweep_calls(campaign, EFFECT_SHORTEN, CALL_READ | CALL_WRITE, 0);
	if (scenario->traits & SHRINKS)
		sweep_calls(campaign, EFFECT_SHRINK_INPUT, CALL_SYSTEM, 0);
	for (size_t i = 0; i < (scenario->traits & EVERY_SIGNAL ? ARRAY_SIZE(fatal_signals) : 2);
	     i++)
		sweep_calls(campaign, EFFECT_SIGNAL, CALL_SYSTEM, fatal_signals[i]);
}

static void try_scenario(struct campaign *campaign)
{
	const struct scenario *scenario = campaign->scenario;
	int status;

	*campaign->injection = (struct injection){ 0 };
	status = try_program(scenario, campaign->injection);
	if (status != 0) {
		report(campaign, judge(scenario, campaign->injection, status, span_of("")), status);
		campaign->broken++;
		return;
	}
	campaign->right = load_file(TRACE);
	if (scenario->traits & IS_SLOW)
		sweep_calls(campaign, EFFECT_FAIL, CALL_SYSTEM, 0);
	else
		sweep_every_effect(campaign);
	buffer_free(&campaign->right);
}

static void print_totals(const struct campaign *one, const struct campaign *other)
{
	unsigned int total = 0;

	for (size_t effect = EFFECT_FAIL; effect < ARRAY_SIZE(effect_names); effect++) {
		unsigned int faults = one->faults[effect] + other->faults[effect];

		printf("%7u %s\n", faults, effect_names[effect]);
		total += faults;
	}
	printf("%7u faults injected, %u handled wrongly\n", total, one->broken + other->broken);
}

/* `wanted` is the name of a scenario, or NULL for all. */
static void work(struct shared *shared, size_t worker, const char *wanted)
{
	struct campaign *campaign = &shared->campaigns[worker];

	REQUIRE(chdir(worker ? "second" : "first") == 0);
	campaign->injection = &shared->injections[worker];
	for (size_t i; (i = shared->next_scenario++) < ARRAY_SIZE(scenarios);) {
		campaign->scenario = &scenarios[i];
		if (!wanted || strcmp(wanted, scenarios[i].name) == 0)
			try_scenario(campaign);
	}
}

int __wrap_main(int argc, char **argv);
int __wrap_main(int argc, char **argv)
{
	struct shared *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const struct rlimit no_core = { 0 };
	const struct campaign *campaigns;
	unsigned int calls_struck;
	pid_t second;
	int status;

	REQUIRE(shared != MAP_FAILED && setrlimit(RLIMIT_CORE, &no_core) == 0);
	second = fork();
	REQUIRE(second >= 0);
	work(shared, second == 0, argv[1]);
	if (second == 0)
		return 0;
	REQUIRE(waitpid(second, &status, 0) == second && status == 0);
	campaigns = shared->campaigns;
	print_totals(&campaigns[0], &campaigns[1]);
	if (campaigns[0].broken || campaigns[1].broken)
		return 1;
	/* A libc that has other names for these calls would slip past the wrappers. */
	calls_struck = campaigns[0].calls_struck | campaigns[1].calls_struck;
	REQUIRE(argc < 2 ? calls_struck == CALL_ANY : calls_struck);
	return 0;
}
