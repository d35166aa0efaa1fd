// SPDX-License-Identifier: MIT
#include "trial.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../harness/harness.h"
#include "base/text.h"
#include "cli/options.h"

#define MESSAGES "messages"
#define OLD_CONTENT "from an earlier conversion\n"
#define MOST_WORDS 24
#define MOST_DESCRIPTORS 64
/* Far longer than any conversion takes; a hang must not hang the test. */
#define PATIENCE_SECONDS 60

enum {
	EXIT_LEAKED_MEMORY = 90,
	EXIT_LEAKED_DESCRIPTOR
};

int __real_main(int argc, char **argv);

static bool exists(const char *path)
{
	return access(path, F_OK) == 0;
}

static bool file_holds(const char *path, struct span bytes, bool nothing_else)
{
	struct buffer content;
	bool holds;

	if (!exists(path))
		return false;
	content = load_file(path);
	holds = (!nothing_else || content.size == bytes.size) &&
		memmem(content.data, content.size, bytes.data, bytes.size);
	buffer_free(&content);
	return holds;
}

/* A pipe that fails is kept on purpose, but never without a word. */
static bool is_kept_recording(const char *name)
{
	return strcmp(name, "perf-pipe-1.data") == 0 && file_holds(MESSAGES, span_of(name), false);
}

/* Removes all in OUT, or only counts what is neither the trace nor the summary. */
static unsigned int sweep(bool clear)
{
	DIR *folder = opendir(OUT);
	const struct dirent *entry;
	unsigned int litter = 0;

	REQUIRE(folder);
	while ((entry = readdir(folder))) {
		const char *name = entry->d_name;

		if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
			continue;
		litter += strcmp(name, base_name(TRACE)) != 0 &&
			  strcmp(name, base_name(SUMMARY)) != 0 && !is_kept_recording(name);
		REQUIRE(!clear || unlinkat(dirfd(folder), name, 0) == 0);
	}
	closedir(folder);
	return litter;
}

static void redirect(int fd, const char *path)
{
	move_descriptor(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600), fd);
}

static void prepare_files(const struct scenario *scenario, const struct injection *injection)
{
	struct buffer recording = { 0 };

	sweep(true);
	if (scenario->traits & REPLACES)
		save_file(TRACE, span_of(OLD_CONTENT));
	if (scenario->traits & SUMMARIZES)
		save_file(SUMMARY, span_of(OLD_CONTENT));
	if (scenario->traits & TO_STREAM)
		redirect(STDOUT_FILENO, TRACE);
	if ((scenario->traits & FROM_PIPE) || injection->input)
		recording = load_file(scenario->recording);
	if (scenario->traits & FROM_PIPE)
		pipe_to_standard_input(buffer_span(&recording));
	if (injection->input)
		save_file(injection->input, buffer_span(&recording));
	buffer_free(&recording);
}

static int count_descriptors(void)
{
	int count = 0;

	for (int fd = STDERR_FILENO + 1; fd < MOST_DESCRIPTORS; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

static int be_the_program(const struct scenario *scenario, struct injection *injection)
{
	unsigned int traits = scenario->traits;
	const char *input = injection->input ? injection->input : scenario->recording;
	char command[PATH_MAX], *words[MOST_WORDS + 1] = { 0 };
	int count = 0, descriptors = count_descriptors(), status;

	snprintf(command, sizeof(command), PROGRAM_NAME " -j1 %s %s %s %s -o %s", scenario->options,
		 traits & REPLACES ? "--force" : "",
		 traits & SUMMARIZES ? "--summary " SUMMARY : "", traits & FROM_PIPE ? "-" : input,
		 traits & TO_STREAM ? "-" : TRACE);
	for (char *word = strtok(command, " "); word; word = strtok(NULL, " ")) {
		REQUIRE(count < MOST_WORDS);
		words[count++] = word;
	}
	prepare_files(scenario, injection);
	redirect(STDERR_FILENO, MESSAGES);
	/* Shells start background jobs with some ignored, and the program respects that. */
	if (injection->effect == EFFECT_SIGNAL)
		signal(injection->signal_number, SIG_DFL);
	inject(injection);
	status = __real_main(count, words);
	inject(NULL);
	if (heap_live_blocks())
		return EXIT_LEAKED_MEMORY;
	return count_descriptors() == descriptors ? status : EXIT_LEAKED_DESCRIPTOR;
}

int try_program(const struct scenario *scenario, struct injection *injection)
{
	const struct timespec patience = { .tv_sec = PATIENCE_SECONDS };
	sigset_t child_ended;
	int status;
	pid_t child;

	sigemptyset(&child_ended);
	sigaddset(&child_ended, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child_ended, NULL);
	fflush(stdout);
	child = fork();
	REQUIRE(child >= 0);
	if (child == 0)
		exit(be_the_program(scenario, injection));
	while (waitpid(child, &status, WNOHANG) != child)
		if (sigtimedwait(&child_ended, NULL, &patience) < 0 && errno == EAGAIN)
			kill(child, SIGABRT);
	return status;
}

struct buffer last_messages(void)
{
	return load_file(MESSAGES);
}

static bool output_is_as_before(const struct scenario *scenario)
{
	if (scenario->traits & REPLACES)
		return file_holds(TRACE, span_of(OLD_CONTENT), true);
	return (scenario->traits & TO_STREAM) || !exists(TRACE);
}

static bool summary_claims_success(void)
{
	return file_holds(SUMMARY, span_of("\"converted\": true"), false);
}

static const char *judge_success(const struct scenario *scenario, const struct injection *injection,
				 struct span right)
{
	bool is_forgiven = (scenario->traits & FROM_PIPE) && injection->signal_number == SIGINT;

	if (!file_holds(TRACE, right, true))
		return "exit 0 with a wrong trace";
	if ((scenario->traits & SUMMARIZES) && !summary_claims_success())
		return "exit 0 without its summary";
	if (injection->effect == EFFECT_SIGNAL && injection->struck == CALL_READ && !is_forgiven)
		return "it ignored a signal while it had work to do";
	return NULL;
}

/* Until the options are checked and its links are followed, the path could be that of an input. */
static bool summary_is_out_of_reach(const struct injection *injection)
{
	return !injection->has_read_options ||
	       (injection->has_failed_readlink &&
		file_holds(MESSAGES, span_of("cannot write " SUMMARY), false));
}

static const char *judge_failure(const struct scenario *scenario, const struct injection *injection)
{
	if (!injection->struck ||
	    (injection->struck == CALL_THREAD && injection->effect != EFFECT_SHRINK_INPUT) ||
	    injection->effect == EFFECT_INTERRUPT || injection->effect == EFFECT_SHORTEN)
		return "exit 1, though it could have gone on";
	if (injection->effect == EFFECT_SIGNAL)
		return "exit 1 in place of dying by the signal";
	if (!output_is_as_before(scenario))
		return "exit 1, but OUTPUT changed";
	if (!file_holds(MESSAGES, span_of(PROGRAM_NAME ": "), false))
		return "exit 1 without a message";
	if (injection->struck == CALL_ALLOCATE && !file_holds(MESSAGES, span_of("memory"), false))
		return "the message does not blame memory";
	if (exists(SUMMARY) && !summary_is_out_of_reach(injection) &&
	    !file_holds(SUMMARY, span_of("\"converted\": false"), false))
		return "exit 1, but the summary does not say so";
	return NULL;
}

static const char *judge_death(const struct scenario *scenario, int signal_number,
			       struct span right)
{
	if (signal_number == SIGKILL && file_holds(TRACE, right, true))
		return NULL;
	if (!output_is_as_before(scenario))
		return "it died, but OUTPUT changed";
	if (signal_number != SIGKILL && summary_claims_success())
		return "it died, but the summary claims success";
	return NULL;
}

/* Nothing can tidy up after SIGKILL, and Linux can replace a file only by one that has a name. */
static bool litter_is_inevitable(const struct injection *injection)
{
	return injection->signal_number == SIGKILL &&
	       (injection->like_nfs || injection->struck == CALL_RENAME);
}

const char *judge(const struct scenario *scenario, const struct injection *injection, int status,
		  struct span right)
{
	if (WIFSIGNALED(status) && WTERMSIG(status) != injection->signal_number)
		return "it crashed or hung";
	if (sweep(false) && !litter_is_inevitable(injection))
		return "it left a file behind";
	if (WIFSIGNALED(status))
		return judge_death(scenario, WTERMSIG(status), right);
	switch (WEXITSTATUS(status)) {
	case 0:
		return judge_success(scenario, injection, right);
	case 1:
		return judge_failure(scenario, injection);
	case EXIT_LEAKED_MEMORY:
		return "it leaked memory";
	case EXIT_LEAKED_DESCRIPTOR:
		return "it leaked a descriptor";
	default:
		return "its exit status is neither 0 nor 1";
	}
}

/* A sanitizer's exit status would pass for a refusal, and a full quarantine makes fork() slow. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return "abort_on_error=1:quarantine_size_mb=2";
}

const char *__ubsan_default_options(void);
const char *__ubsan_default_options(void)
{
	return "halt_on_error=1:abort_on_error=1";
}
