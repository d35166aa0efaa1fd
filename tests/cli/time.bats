#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# --wall-clock and --time-offset.

load helpers

times_are() {
	equal "$(events | cut -d ' ' -f 3 | tr -d : | xargs)" "$*"
}

@test "--time-offset shifts all times, either way" {
	ticks 5 6 | record
	converts --time-offset 1000000007 in.data
	times_are 6.000000007 7.000000007
	converts --time-offset -4000000001 in.data
	times_are 0.999999999 1.999999999
	summary_has '.first_time == "999999999" and .last_time == "1999999999"'
	kernelshark_entries >entries
	holds entries ' 0\.999999999: '
}

@test "a shift below zero or past 2^63 is refused" {
	ticks 5 6 | record
	refuses bad-time --time-offset -5000000001 in.data
	says --time-offset
	refuses bad-time --time-offset $((2 ** 63 - 5500000000)) in.data
}

@test "--time takes the seconds before the shift, and only kept events must fit" {
	ticks 1 9 | record
	converts --time 5,6 --time-offset -4000000000 in.data
	times_are 1.000000000 2.000000000
}

@test "--wall-clock is exact to the nanosecond, and adds up with --time-offset" {
	record <<-EOF
		clock wall=1700000000.000000123 time=10.0
		$(ticks 9 11)
	EOF
	converts --wall-clock --time-offset 2 in.data
	times_are 1699999999.000000125 1700000000.000000125 1700000001.000000125
}

# `perf script -F tod --ns` prints 2026-12-25 06:05:08.793999458 in UTC for the first event.
@test "--wall-clock gives perf's time of day, whatever this machine's zone" {
	TZ=Asia/Tokyo converts --wall-clock "$X86/clock-mono.data"
	equal "$(events | sed -n 1p | cut -d ' ' -f 3)" "$(date -ud '2026-12-25 06:05:08' +%s).793999458:"
	agrees_with_perf x86_64-6.1/clock-mono
}

@test "--wall-clock needs perf record -k" {
	refuses bad-time --wall-clock "$BASIC"
	says 'perf record -k'
}
