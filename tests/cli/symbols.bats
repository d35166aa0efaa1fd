#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Kernel symbols, where wrong names are worse than none.

load helpers

BUILD_ID=00112233445566778899aabbccddeeff00112233
REBOOT=x86_64-6.1-reboot

# The made-up kernel's symbols, in a boot that put it at ffffffff81000000.
write_kallsyms() {
	cat >kallsyms <<-EOF
		ffffffff81000000 T _text
		ffffffff81000100 T alpha
		ffffffff81000200 t beta
		ffffffff81100000 T _etext
		ffffffff81200000 D _edata
		ffffffffc0000000 t disk_open	[my_disk]
		ffffffffc0000100 t disk_read	[my_disk]
		ffffffffc0008000 t net_send	[my_net]
	EOF
}

call_event() {
	echo "event call system=test print='\"%ps\", REC->function'"
	echo "field 'void * function'"
}

# record_calls START LENGTH ADDRESS... <MORE: a kernel at START, and an event for each address.
record_calls() {
	{
		call_event
		echo "build_id $BUILD_ID"
		echo "mmap kernel pid=-1 name=[kernel.kallsyms]_text start=$1 offset=$1 length=$2"
		cat
		printf 'sample call time=1.0 .function=%s\n' "${@:3}"
	} | record "${MACHINE:-}"
	write_kallsyms
}

# Calls to alpha and beta, in the boot of `kallsyms` and in another.
record_same_boot() {
	record_calls 0xffffffff81000000 "${1:-0x100000}" 0xffffffff81000{110,2f0}
}

record_other_boot() {
	record_calls 0xffffffff95000000 0x100000 0xffffffff95000{110,2f0} "$@"
}

names_are() {
	equal "$(events | cut -d ' ' -f 5 | xargs)" "$*"
}

@test "symbols of another boot of the same build print as perf printed" {
	agrees_with_perf $REBOOT/symbols --kallsyms "$FIXTURES/x86_64-32cpu/kallsyms.gz"
	summary_has '.symbols.source == "file" and .symbols.verified'
}

@test "symbols of another build are refused" {
	refuses bad-symbols --kallsyms "$FIXTURES/x86_64-5.10/kallsyms.gz" "$FIXTURES/$REBOOT/symbols.data"
	says 'another kernel build'
}

@test "the kernel's length may end at _etext or at _edata, and not near them" {
	for length in 0x100000 0x200000; do
		record_same_boot $length </dev/null
		converts --kallsyms kallsyms in.data
		names_are alpha beta
		does_not_warn symbols-unverified
	done
	record_same_boot 0x100010 </dev/null
	refuses bad-symbols --kallsyms kallsyms in.data
}

@test "in a later part of --switch-output it ends at _end, or a page past the last symbol" {
	for length in 0x300000 0x402000; do
		record_same_boot $length </dev/null
		printf '%s\n' 'ffffffff81300000 B _end' 'ffffffff81400010 d scratch' \
			'ffffffff81500000 r constant' >>kallsyms
		converts --kallsyms kallsyms in.data
		names_are alpha beta
		does_not_warn symbols-unverified
	done
}

@test "a junk length leaves the symbols unverified" {
	record_same_boot 0x7effffff </dev/null
	converts --kallsyms kallsyms in.data
	names_are alpha beta
	warns symbols-unverified
	summary_has '.symbols.verified == false'
}

@test "a file may be gzipped, have CRLF and blank lines, and be in any order" {
	record_other_boot </dev/null
	converts --kallsyms kallsyms in.data
	names_are alpha beta
	mv out.dat plain.dat
	tac kallsyms | sed 's/$/\r\n/' | gzip >System.map
	converts_to plain.dat --kallsyms System.map in.data
}

@test "a file gives the same names however an editor saved it" {
	record_other_boot </dev/null
	converts --kallsyms kallsyms in.data
	names_are alpha beta
	mv out.dat plain.dat
	printf '\xef\xbb\xbf%s' "$(sed 's/$/ \t/' kallsyms)" >marked
	tr '\n' '\r' <kallsyms >mac
	printf '%s\x1a' "$(cat kallsyms)" >dos
	for file in marked mac dos; do
		converts_to plain.dat --kallsyms "$file" in.data
	done
}

@test "a file of zero addresses, of other text or of nothing is refused as such" {
	record_same_boot </dev/null
	sed -E 's/^\w+/0000000000000000/' kallsyms >zeros
	refuses bad-symbols --kallsyms zeros in.data
	says 'zero' 'privilege'
	echo 'not symbols at all' >text
	refuses bad-symbols --kallsyms text in.data
	says 'line 1'
	: >empty
	refuses bad-symbols --kallsyms empty in.data
}

@test "modules are moved by the recording's maps, or else dropped" {
	record_other_boot 0xffffffffc0500110 0xffffffffc0008010 0xffffffffc0000110 <<-EOF
		mmap kernel pid=-1 start=0xffffffffc0500000 length=0x4000 name=/lib/modules/my-disk.ko.xz
	EOF
	converts --kallsyms kallsyms in.data
	names_are alpha beta disk_read 0xffffffffc0008010 0xffffffffc0000110
}

@test "KSYMBOL records name BPF programs, and no address beyond them" {
	record_other_boot 0xffffffffc0900010 0xffffffffc0900200 <<-EOF
		ksymbol time=0.5 start=0xffffffffc0900000 length=0x100 name=bpf_prog_1234_filter.cold
	EOF
	converts --kallsyms kallsyms in.data
	names_are alpha beta bpf_prog_1234_filter.cold 0xffffffffc0900200
}

@test "a small trace does not carry symbols that nothing in it refers to" {
	record_same_boot </dev/null
	converts --kallsyms kallsyms in.data
	mv out.dat small.dat
	seq 4096 8 800000 | awk '{ printf "ffffffff81%06x t unused_%d\n", $1, $1 }' >>kallsyms
	converts --kallsyms kallsyms in.data
	names_are alpha beta
	(($(stat -c %s out.dat) < $(stat -c %s small.dat) + 8192))
}

@test "auto goes without, and says how to supply symbols only if they would be used" {
	record_same_boot </dev/null
	converts in.data
	names_are 0xffffffff81000110 0xffffffff810002f0
	warns no-symbols --kallsyms
	summary_has '.symbols.source == "none"'
	converts "$BASIC"
	does_not_warn no-symbols
}

@test "auto takes perf's build-id cache, for that build only, and none takes nothing" {
	record_other_boot </dev/null
	install -D kallsyms ".debug/[kernel.kallsyms]/${BUILD_ID/00/99}/kallsyms"
	converts in.data
	summary_has '.symbols.source == "none"'
	install -D kallsyms ".debug/[kernel.kallsyms]/$BUILD_ID/kallsyms"
	converts in.data
	names_are alpha beta
	summary_has '.symbols.source == "build-id-cache"'
	converts --kallsyms none in.data
	names_are 0xffffffff95000110 0xffffffff950002f0
	summary_has '.warnings == []'
}

# The id is what `perf buildid-list` prints for it.
@test "auto finds a real recording's build id, under PERF_BUILDID_DIR too" {
	local folder='cache/[kernel.kallsyms]/06f8bde30046985060c60820f7a11515a33afb06'
	mkdir -p "$folder"
	gzip -dc "$FIXTURES/x86_64-32cpu/kallsyms.gz" >"$folder/kallsyms"
	PERF_BUILDID_DIR=cache agrees_with_perf $REBOOT/symbols --kallsyms auto
}

# finds_cache FOLDER [OPTION...]: the symbols are found if they are there alone.
finds_cache() {
	install -D kallsyms "$1/[kernel.kallsyms]/$BUILD_ID/kallsyms"
	converts "${@:2}" in.data && names_are alpha beta && rm -r "$1"
}

@test "auto looks in perf's configured cache, the variable's, the usual one and that of --symfs" {
	record_other_boot </dev/null
	printf '%s\n' '[buildid]' 'dir = old' '[BuildID] # again' \
		"	dir = \"$PWD/my #1\" cache ; here" '# dir = no' '[other]' 'dir = no' >.perfconfig
	export PERF_BUILDID_DIR=$PWD/variable
	finds_cache 'my #1 cache'
	finds_cache variable
	finds_cache .debug
	finds_cache root/.debug --symfs root
	printf '[buildid] dir=%s' "$PWD/other" >config
	PERF_CONFIG=config finds_cache other
}

# There the id's size and its bytes take the place of the device, the inode and its generation.
@test "auto finds a build id in the kernel's MMAP2 record" {
	record <<-EOF
		$(call_event)
		mmap2 misc=0x4001 pid=-1 name=[kernel.kallsyms]_text length=0x100000 \
			start=0xffffffff95000000 offset=0xffffffff95000000 \
			device=0x3322110000000014 inode=0xbbaa998877665544 generation=0x33221100ffeeddcc
		sample call time=1.0 .function=0xffffffff95000110
	EOF
	write_kallsyms
	install -D kallsyms ".debug/[kernel.kallsyms]/$BUILD_ID/kallsyms"
	converts in.data
	names_are alpha
}

@test "auto passes over a cached file that is useless" {
	record_same_boot </dev/null
	sed -i -E 's/^\w+/0000000000000000/' kallsyms
	install -D kallsyms ".debug/[kernel.kallsyms]/$BUILD_ID/kallsyms"
	converts in.data
	warns no-symbols
}

@test "auto prefers symbols inside the recording, old perf's or simpleperf's, to the cache" {
	write_kallsyms
	install -D kallsyms ".debug/[kernel.kallsyms]/$BUILD_ID/kallsyms"
	sed "s/alpha/inner/; s/.*/kallsyms '&'/" kallsyms >inside
	for MACHINE in tracing=0.5 simpleperf; do
		record_same_boot <inside
		converts in.data
		names_are inner beta
		summary_has '.symbols.source == "recording"'
	done
}

@test "auto takes the symbols of a --kcore folder" {
	record_same_boot </dev/null
	install -D in.data folder/data
	install -D kallsyms folder/kcore_dir/kallsyms
	converts folder
	names_are alpha beta
}

@test "auto takes /proc/kallsyms where the build id is the running kernel's" {
	local text
	BUILD_ID=$(od -An -v -tx1 /sys/kernel/notes | tr -d ' \n' |
		sed -nE 's/.*040000001400000003000000474e5500(.{40}).*/\1/p') || true
	text=$(awk '$3 == "_text" && $1 !~ /^0+$/ { print $1; exit }' /proc/kallsyms) || true
	[[ $BUILD_ID && $text ]] || skip 'the running kernel hides its build id or its addresses'
	record_calls "0x$text" 0 "0x$(awk '$3 == "schedule" { print $1; exit }' /proc/kallsyms)" </dev/null
	converts in.data
	names_are schedule
	summary_has '.symbols.source == "running-kernel"'
}

running_address() {
	awk -v name="$1" '$3 == name && $1 !~ /^0+$/ { print "0x" $1; exit }' /proc/kallsyms
}

# record_here MACHINE_WORD... <MORE: a call of schedule() in the running kernel, with no build id.
# $MOVED and $LONGER are added to the kernel's address and length, and $AHEAD to the present time.
record_here() {
	local text end
	text=$(running_address _text) || true
	end=$(running_address _etext) || true
	[[ $text && $end ]] || skip 'the running kernel hides its addresses'
	{
		call_event
		echo 'clock id=7' # CLOCK_BOOTTIME, which /proc/uptime shows
		printf 'mmap kernel pid=-1 name=[kernel.kallsyms]_text start=%#x offset=%#x length=%#x\n' \
			$((text + ${MOVED:-0})) $((text + ${MOVED:-0})) $((end - text + ${LONGER:-0}))
		cat
		echo "sample call time=$(($(cut -d . -f 1 /proc/uptime) + ${AHEAD:--1})).0" \
			".function=$(running_address schedule)"
	} | record "host=$(uname -n) release=$(uname -r) $*"
}

finds_running_kernel() {
	converts "$@" && names_are schedule &&
		summary_has '.symbols.source == "running-kernel" and .symbols.verified'
}

finds_nothing() {
	converts "$@" && warns no-symbols
}

@test "without a build id, auto takes /proc/kallsyms on the machine and boot that recorded" {
	record_here </dev/null
	finds_running_kernel in.data
	record_here pipe </dev/null
	finds_running_kernel - < <(cat in.data)
}

@test "but not if the host, release, address, length, modules, time or build id disagree" {
	for word in host=elsewhere release=0.1; do
		record_here $word </dev/null
		finds_nothing in.data
	done
	MOVED=0x200000 record_here </dev/null
	finds_nothing in.data
	LONGER=16 record_here </dev/null
	finds_nothing in.data
	AHEAD=100000 record_here </dev/null
	finds_nothing in.data
	record_here <<<'mmap kernel pid=-1 start=0xffffffffc0500000 length=0x4000 name=[my_disk]'
	finds_nothing in.data
	record_here <<<'build_id 99112233445566778899aabbccddeeff00112233'
	finds_nothing in.data
	record_here </dev/null
	touch -d 2001-01-01 in.data
	finds_nothing in.data
}

@test "a killed perf names no host, so its file must be dated as this boot dates its last sample" {
	record_here </dev/null
	mv in.data lender.data
	record_here killed </dev/null
	finds_running_kernel --formats-from lender.data in.data
	touch -d '1 hour' in.data
	finds_nothing --formats-from lender.data in.data
}

@test "an address that is printed as an offset from _stext gets its name" {
	record <<-EOF
		event off system=test print='"%ps", (void *)((unsigned long)(_stext) + REC->offset)'
		field 'int offset' size=4 signed
		sample off time=1.0 .offset=0x210
	EOF
	write_kallsyms
	sed -i '1i ffffffff81000000 T _stext' kallsyms
	converts --kallsyms kallsyms in.data
	names_are beta
}
