// SPDX-License-Identifier: MIT
#include "waits/markdown.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/text.h"

#define MOST_ROWS 8
#define MOST_COLUMNS 7
#define NAME_BYTES 80  /* a longer name is cut */
#define STACK_BYTES 64 /* a stack gets two names, and more while they fit */

/* Its first row has the headings. */
struct grid {
	struct buffer cells[1 + MOST_ROWS][MOST_COLUMNS];
	size_t rows;
	size_t columns;
	size_t numbers; /* the first so many columns are aligned to the right */
};

static void put_duration(struct buffer *out, uint64_t nanoseconds)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = (double)nanoseconds;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	buffer_printf(out, "%.*f %s", unit && value < 99.95, value, units[unit]);
}

/* KernelShark rounds to the microsecond. */
static void put_time(struct buffer *out, const struct findings *findings, uint64_t time)
{
	uint64_t microseconds = add_saturating(shifted_time(findings->setup, time), 500) / 1000;

	buffer_printf(out, "%" PRIu64 ".%06" PRIu64, microseconds / 1000000,
		      microseconds % 1000000);
}

/* All text from the recording goes into a code span, where Markdown reads nothing into it. */
static void put_code(struct buffer *out, struct buffer *text)
{
	const char *code = buffer_text(text);
	const char *padding = "";
	size_t fence = 1;

	for (const char *at = code; (at = strchr(at, '`')); at++)
		fence = MAX(fence, strspn(at, "`") + 1);
	if (fence > 1 || code[0] == ' ')
		padding = " ";
	for (size_t i = 0; i < fence; i++)
		buffer_put_text(out, "`");
	buffer_printf(out, "%s%s%s", padding, code, padding);
	for (size_t i = 0; i < fence; i++)
		buffer_put_text(out, "`");
	out->failed |= text->failed;
	buffer_free(text);
}

static void put_name(struct buffer *out, const struct findings *findings, uint32_t thread)
{
	struct buffer name = { 0 };

	findings_put_name(&name, findings, thread);
	put_code(out, &name);
}

static void put_function(struct buffer *out, struct span name)
{
	size_t size = utf8_size_within(name, NAME_BYTES);

	buffer_put(out, name.data, size);
	buffer_put_text(out, size < name.size ? "..." : "");
}

/* Every switch and every wake-up goes through these. */
static bool is_scheduler(struct span name)
{
	static const char *const globs[] = { "*schedule*", "perf_*", "*trace*_sched_*", "*wake_up*",
					     "*wake_function" };
	char text[NAME_BYTES] = "";

	memcpy(text, name.data, MIN(name.size, sizeof(text) - 1));
	for (size_t i = 0; i < ARRAY_SIZE(globs); i++)
		if (fnmatch(globs[i], text, 0) == 0)
			return true;
	return false;
}

/* The user stack, or if there is none, the kernel's from where it called the scheduler. */
static struct span telling_stack(const struct findings *findings, struct place place)
{
	struct span stack = findings_stack(findings, place.kernel), rest = stack;

	if (place.user != NO_HANDLE)
		return findings_stack(findings, place.user);
	while (rest.size && is_scheduler(text_take_until(&rest, STACK_SEPARATOR)) && rest.size)
		stack = rest;
	return stack;
}

static void put_stack(struct buffer *out, struct span stack)
{
	struct buffer text = { 0 };

	for (size_t count = 0; stack.size; count++) {
		struct span name = text_take_until(&stack, STACK_SEPARATOR);

		buffer_put_text(&text, count ? " <- " : "");
		if (count >= 2 && text.size + name.size > STACK_BYTES) {
			buffer_put_text(&text, "...");
			break;
		}
		put_function(&text, name);
	}
	put_code(out, &text);
}

/* The innermost function that is the program's own. */
static void put_own_function(struct buffer *out, const struct findings *findings,
			     struct place place)
{
	struct span stack = telling_stack(findings, place);
	struct span name = text_take_until(&stack, STACK_SEPARATOR);
	struct buffer text = { 0 };

	if (stack.size && short_stack_starts_in_library(&findings->stacks, place.user))
		name = text_take_until(&stack, STACK_SEPARATOR);
	put_function(&text, name);
	put_code(out, &text);
}

static bool has_stack(struct place place)
{
	return place.user != NO_HANDLE || place.kernel != NO_HANDLE;
}

/* A running thread's stack is that of the wake-up, and says only where its work ended. */
static void put_activity(struct buffer *out, const struct episode *episode)
{
	if (episode->state == STATE_RUNNABLE)
		buffer_put_text(out, "waiting for a CPU");
	else if (episode->state == STATE_RUNNING)
		buffer_put_text(out, has_stack(episode->place) ? "running up to " : "running");
	else
		buffer_put_text(out, has_stack(episode->place) ? "sleeping in " : "sleeping");
}

static void put_headline(struct buffer *out, const struct findings *findings, const char *opening,
			 const char *link, const struct tally *tally)
{
	const struct episode *longest = &tally->longest;

	buffer_put_text(out, opening);
	put_duration(out, tally->total);
	buffer_put_text(out, link);
	put_name(out, findings, longest->thread);
	buffer_put_text(out, tally->has_other_threads ? " and others " : " ");
	put_activity(out, longest);
	if (has_stack(longest->place))
		put_own_function(out, findings, longest->place);
	buffer_printf(out, " (%" PRIu64 " time%s; longest ", tally->count,
		      tally->count == 1 ? "" : "s");
	put_duration(out, longest->length);
	buffer_put_text(out, ", at ");
	put_time(out, findings, longest->time);
	buffer_put_text(out, ").\n");
}

/* Waits are summed over threads, so delays must be too before the two are compared. */
static struct tally all_delays(const struct findings *findings)
{
	struct tally all = { 0 };

	for (size_t i = 0; i < findings->threads.count; i++) {
		const struct tally *own = &findings->threads.items[i].delays;

		if (!own->total)
			continue;
		tally_add(&all, &own->longest, own->total);
		all.count += own->count - 1;
	}
	return all;
}

static void put_opening(struct buffer *out, const struct findings *findings)
{
	const char *opening = findings->knows_wakers
				      ? "No thread was seen to hold another up. The most waiting, "
				      : "Who held threads up is unknown. The most waiting, ";
	const struct tally *most = findings->waits.all.count ? findings->waits.all.items : NULL;
	struct tally delays = all_delays(findings);

	if (delays.total > (most ? most->total : 0))
		most = &delays;
	if (findings->causes.all.count)
		put_headline(out, findings, "Threads were held up for ", " by ",
			     findings->causes.all.items);
	else if (most)
		put_headline(out, findings, opening, ", was by ", most);
	else
		buffer_put_text(out, "The recording shows no wait from its start to its end.\n");
}

/* In a table, a '|' ends the cell even within a code span. */
static size_t width_of(const struct buffer *cell)
{
	size_t width = 0;

	for (size_t i = 0; i < cell->size; i++)
		width += (size_t)!is_utf8_continuation(cell->data[i]) + (cell->data[i] == '|');
	return width;
}

static void put_row(struct buffer *out, const struct grid *grid, size_t row, const size_t *widths)
{
	for (size_t column = 0; column < grid->columns; column++) {
		const struct buffer *cell = &grid->cells[row][column];
		int blanks = (int)(widths[column] - MIN(width_of(cell), widths[column]));

		buffer_printf(out, "| %*s", column < grid->numbers ? blanks : 0, "");
		for (size_t i = 0; i < cell->size; i++) {
			buffer_put_text(out, cell->data[i] == '|' ? "\\" : "");
			buffer_put(out, &cell->data[i], 1);
		}
		buffer_printf(out, "%*s ", column < grid->numbers ? 0 : blanks, "");
		out->failed |= cell->failed;
	}
	buffer_put_text(out, "|\n");
}

/* The last column is not padded, so that only its long rows wrap in a terminal. */
static void put_grid(struct buffer *out, const char *title, const struct grid *grid)
{
	size_t widths[MOST_COLUMNS] = { 0 };

	for (size_t row = 0; row < grid->rows; row++)
		for (size_t column = 0; column < grid->columns - (row != 0); column++)
			widths[column] = MAX(widths[column], width_of(&grid->cells[row][column]));
	buffer_printf(out, "\n### %s\n\n", title);
	put_row(out, grid, 0, widths);
	for (size_t column = 0; column < grid->columns; column++) {
		buffer_put_text(out, "|");
		for (size_t i = 0; i <= widths[column]; i++)
			buffer_put_text(out, "-");
		buffer_put_text(out, column < grid->numbers ? ":" : "-");
	}
	buffer_put_text(out, "|\n");
	for (size_t row = 1; row < grid->rows; row++)
		put_row(out, grid, row, widths);
}

static void begin_grid(struct grid *grid, const char *headings, size_t numbers)
{
	*grid = (struct grid){ .rows = 1, .numbers = numbers };
	for (struct span rest = span_of(headings); rest.size; grid->columns++) {
		struct span heading = text_take_until(&rest, ',');

		buffer_put(&grid->cells[0][grid->columns], heading.data, heading.size);
	}
}

static void end_grid(struct buffer *out, const char *title, struct grid *grid)
{
	if (grid->rows > 1)
		put_grid(out, title, grid);
	for (size_t row = 0; row < grid->rows; row++)
		for (size_t column = 0; column < MOST_COLUMNS; column++)
			buffer_free(&grid->cells[row][column]);
}

/* Fills three cells. */
static void put_worst_case(struct buffer *cells, const struct findings *findings,
			   const struct episode *longest)
{
	put_duration(&cells[0], longest->length);
	put_time(&cells[1], findings, longest->time);
	put_name(&cells[2], findings, longest->thread);
	buffer_printf(&cells[2], " %" PRId32, findings_thread(findings, longest->thread)->tid);
}

static void put_tallies(struct buffer *out, const struct findings *findings, const char *title,
			const char *headings, const struct tallies *tallies)
{
	struct grid grid;

	begin_grid(&grid, headings, 4);
	for (size_t i = 0; i < MIN(tallies->all.count, MOST_ROWS); i++) {
		const struct tally *tally = &tallies->all.items[i];
		const struct episode *longest = &tally->longest;
		struct buffer *cells = grid.cells[grid.rows++];

		put_duration(&cells[0], tally->total);
		buffer_printf(&cells[1], "%" PRIu64, tally->count);
		put_worst_case(&cells[2], findings, longest);
		if (tallies == &findings->causes)
			put_activity(&cells[5], longest);
		else
			buffer_printf(&cells[5], "%s%s", state_letter(longest->state),
				      has_stack(longest->place) ? " in " : "");
		if (has_stack(longest->place))
			put_stack(&cells[5], telling_stack(findings, longest->place));
	}
	end_grid(out, title, &grid);
}

/* Fills `top` with the threads that waited most for a CPU, and with NULL after those. */
static void find_most_delayed(const struct findings *findings, const struct thread_times **top)
{
	for (size_t i = 0; i < findings->threads.count; i++) {
		const struct thread_times *rising = &findings->threads.items[i];

		for (size_t place = 0; place < MOST_ROWS && rising && rising->delays.total;
		     place++) {
			const struct thread_times *other = top[place];

			if (other && other->delays.total >= rising->delays.total)
				continue;
			top[place] = rising;
			rising = other;
		}
	}
}

static void put_delays(struct buffer *out, const struct findings *findings,
		       const struct thread_times *const *top)
{
	struct grid grid;

	begin_grid(&grid, "Runnable,Times,Median,99%,Longest,At,Thread", 6);
	for (size_t i = 0; i < MOST_ROWS && top[i]; i++) {
		struct buffer *cells = grid.cells[grid.rows++];

		put_duration(&cells[0], top[i]->delays.total);
		buffer_printf(&cells[1], "%" PRIu64, top[i]->delays.count);
		put_duration(&cells[2], top[i]->median_delay);
		put_duration(&cells[3], top[i]->p99_delay);
		put_worst_case(&cells[4], findings, &top[i]->delays.longest);
	}
	end_grid(out, "Scheduling delays: who waited for a CPU", &grid);
}

void markdown_put(struct buffer *out, const struct findings *findings)
{
	const struct thread_times *most_delayed[MOST_ROWS] = { 0 };

	find_most_delayed(findings, most_delayed);
	put_opening(out, findings);
	put_tallies(out, findings, "Causes: what held other threads up, summed over those",
		    "Held up,Times,Longest,At,Thread,Was", &findings->causes);
	put_tallies(out, findings, "Waits: where threads were blocked, idle ones too",
		    "Blocked,Times,Longest,At,Thread,State", &findings->waits);
	put_delays(out, findings, most_delayed);
	if (findings->left_out || findings->note_count)
		buffer_put_text(out, "\n");
	if (findings->left_out)
		buffer_printf(
			out,
			"- %" PRIu64
			" wait%s left out, for want of events: lost ones, or ones not recorded.\n",
			findings->left_out, findings->left_out == 1 ? " was" : "s were");
	for (size_t i = 0; i < findings->note_count; i++)
		buffer_printf(out, "- %s\n", findings->notes[i].text);
}
