// SPDX-License-Identifier: MIT
#include "trace/flow.h"

#include <inttypes.h>
#include <stdlib.h>

#include "trace/added.h"

static int add_formats(struct flow *flow)
{
	struct context *ctx = flow->ctx;
	struct trace *trace = flow->trace;

	if (trace->deepest_kernel_stack &&
	    !(flow->kernel_stack = added_kernel_stack_format(ctx, trace)))
		return -1;
	if (trace->deepest_user_stack && !(flow->user_stack = added_user_stack_format(ctx, trace)))
		return -1;
	return trace->lost && !(flow->lost = added_lost_format(ctx, trace)) ? -1 : 0;
}

int flow_prepare(struct flow *flow)
{
	struct trace *trace = flow->trace;

	flow->first_time = UINT64_MAX;
	flow->filtering = filter_is_set(flow->filter);
	flow->sample_payload.big_endian = flow->added_payload.big_endian = trace->big_endian;
	flow->lanes = allocate(flow->ctx, trace->cpu_count, sizeof(*flow->lanes));
	if (!flow->lanes || filter_select_formats(flow->ctx, flow->filter, &trace->formats) < 0)
		return -1;
	trace->census_is_exact =
		!flow->filtering && !trace->deepest_kernel_stack && !trace->deepest_user_stack;
	for (size_t i = 0; i < trace->formats.all.count; i++)
		trace->census_is_exact &= trace->formats.all.items[i]->origin == FORMAT_TRACEPOINT;
	return add_formats(flow);
}

struct omissions flow_omissions(const struct flow *flow)
{
	const struct filter *filter = flow->filter;
	struct omissions omissions = { filter->tids.ranges.count != 0, flow->trace->lacks_cpus };

	for (uint32_t cpu = 0; cpu < flow->trace->cpu_count; cpu++)
		omissions.cpus |=
			flow->trace->census[cpu].events && !id_list_has(&filter->cpus, cpu);
	return omissions;
}

static int write_shifted(struct flow *flow, const struct event *event)
{
	struct event shifted = *event;
	int64_t time;

	/* KernelShark takes times from 2^63 on for negative. */
	if (__builtin_add_overflow(event->time, flow->time_shift, &time) || time < 0)
		return fail(flow->ctx, ERROR_TIME,
			    "a shift of %" PRId64 " ns takes the event at %" PRIu64
			    " ns below zero or past 2^63; choose another --time-offset",
			    flow->time_shift, event->time);
	shifted.time = (uint64_t)time;
	return flow->sink->write(flow->sink, &shifted);
}

static inline int write_event(struct flow *flow, struct event *event)
{
	struct flow_lane *lane = &flow->lanes[event->cpu];

	event->lost = lane->pending_loss;
	event->format->written++;
	lane->pending_loss = 0;
	lane->last_time = event->time;
	lane->has_written = true;
	lane->is_clear = !flow->filtering && !flow->time_shift;
	return flow->time_shift ? write_shifted(flow, event) : flow->sink->write(flow->sink, event);
}

/* Writes `added_payload`. */
static int write_added(struct flow *flow, struct event *event)
{
	if (buffer_check(flow->ctx, &flow->added_payload) < 0)
		return -1;
	event->payload = buffer_span(&flow->added_payload);
	return write_event(flow, event);
}

static int use_symbol(struct flow *flow, uint64_t address)
{
	if (flow->trace->long_size == 4)
		address &= UINT32_MAX;
	flow->wanted_symbols = true;
	return symbols_use(flow->ctx, &flow->trace->symbols, address);
}

static int use_symbols_of_fields(struct flow *flow, const struct event *event)
{
	const struct format *format = event->format;
	bool big_endian = flow->trace->big_endian;

	if (format->symbol_need == SYMBOLS_ALL) {
		flow->wanted_symbols = flow->trace->symbols.all_used = true;
		return 0;
	}
	for (size_t i = 0; i < format->fields.count; i++) {
		const struct field *field = &format->fields.items[i];
		struct span bytes;

		if (!field->is_code_address ||
		    !field_bytes(field, event->payload, big_endian, &bytes))
			continue;
		for (; bytes.size >= field->number_size; span_advance(&bytes, field->number_size))
			if (use_symbol(flow, field_number_at(field, bytes.data, big_endian)) < 0)
				return -1;
	}
	return 0;
}

static int write_stacks(struct flow *flow, const struct event *of,
			const struct event_detail *detail)
{
	struct event event = *of;
	struct stack user = detail->user;

	if (detail->kernel.depth) {
		for (size_t i = 0; i < detail->kernel.depth; i++)
			if (use_symbol(flow, detail->kernel.frames[i]) < 0)
				return -1;
		event.format = flow->kernel_stack;
		added_kernel_stack(&flow->added_payload, flow->trace, &event, detail->kernel);
		if (write_added(flow, &event) < 0)
			return -1;
	}
	event.format = flow->user_stack;
	while (user.depth) {
		added_user_stack(&flow->added_payload, flow->trace, &event, detail, &user);
		if (write_added(flow, &event) < 0)
			return -1;
	}
	return 0;
}

static int write_with_detail(struct flow *flow, struct event *event,
			     const struct event_detail *detail)
{
	if (event->format->origin == FORMAT_SAMPLE) {
		flow->wanted_symbols |= detail->in_kernel;
		added_sample(&flow->sample_payload, flow->trace, event, detail);
		if (buffer_check(flow->ctx, &flow->sample_payload) < 0)
			return -1;
		event->payload = buffer_span(&flow->sample_payload);
	}
	/* After a switch, a stack would put the outgoing thread back on KernelShark's CPU plot. */
	if (event->format->role == ROLE_SWITCH)
		return write_stacks(flow, event, detail) < 0 ? -1 : write_event(flow, event);
	return write_event(flow, event) < 0 ? -1 : write_stacks(flow, event, detail);
}

int flow_any_event(struct flow *flow, struct event *event, const struct event_detail *detail)
{
	struct flow_lane *lane = &flow->lanes[event->cpu];

	if (flow->filtering) {
		enum ruling ruling = filter_judge(flow->filter, event, flow->trace->big_endian);

		if (ruling != KEPT) {
			flow->rulings[ruling]++;
			return 0;
		}
	}
	lane->events += event->format->origin == FORMAT_TRACEPOINT;
	lane->running = thread_running_after(event, flow->trace->big_endian);
	flow->first_time = MIN(flow->first_time, event->time);
	if (event->format->symbol_need && use_symbols_of_fields(flow, event) < 0)
		return -1;
	return detail ? write_with_detail(flow, event, detail) : write_event(flow, event);
}

void flow_loss(struct flow *flow, uint32_t cpu, uint64_t time, uint64_t count)
{
	struct flow_lane *lane = &flow->lanes[cpu];

	if (!id_list_has(&flow->filter->cpus, cpu))
		return;
	lane->pending_loss = add_saturating(lane->pending_loss, count);
	lane->is_clear = false;
	if (!lane->has_written)
		lane->last_time = MAX(lane->last_time, time);
}

/* Just after the CPU's last event, where the thread that is running is still known. */
static uint64_t carrier_time(const struct flow *flow, const struct flow_lane *lane)
{
	const struct filter *filter = flow->filter;
	uint64_t time = lane->last_time;

	if (!lane->has_written && time)
		return filter->by_time ? MIN(MAX(time, filter->start), filter->stop) : time;
	if (!lane->has_written)
		time = flow->last_time;
	return time + (time < UINT64_MAX && !(filter->by_time && time >= filter->stop));
}

static void find_last_event(struct flow *flow)
{
	for (uint32_t cpu = 0; cpu < flow->trace->cpu_count; cpu++) {
		const struct flow_lane *lane = &flow->lanes[cpu];

		if (lane->has_written && lane->last_time >= flow->last_time) {
			flow->last_time = lane->last_time;
			flow->last_cpu = cpu;
		}
	}
}

int flow_finish(struct flow *flow, uint64_t unplaced_loss)
{
	const struct formats *formats = &flow->trace->formats;

	flow->rulings[KEPT] = formats_written(formats, FORMAT_TRACEPOINT) +
			      formats_written(formats, FORMAT_SAMPLE);
	find_last_event(flow);
	flow_loss(flow, flow->last_cpu, 0, unplaced_loss);
	for (uint32_t cpu = 0; cpu < flow->trace->cpu_count; cpu++) {
		const struct flow_lane *lane = &flow->lanes[cpu];
		struct event carrier = { .format = flow->lost, .cpu = cpu, .tid = lane->running };

		if (!lane->pending_loss)
			continue;
		carrier.time = carrier_time(flow, lane);
		added_lost(&flow->added_payload, &carrier, lane->pending_loss);
		if (write_added(flow, &carrier) < 0)
			return -1;
	}
	return 0;
}

void flow_free(struct flow *flow)
{
	free(flow->lanes);
	buffer_free(&flow->sample_payload);
	buffer_free(&flow->added_payload);
}
