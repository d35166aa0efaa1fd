#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Which file may lend names: each row of the reference's table, for recordings of this machine.

load helpers

DEMO=$FIXTURES/programs/x86_64-6.1/root/opt/demo
CONVOY_ID=7ae9dddc29ec3d41891ad14253ae8bc0413bb2cf
# A time that this boot has not reached, so only the recording's own clock data dates it.
LATE=900000000

# Longer than a tick of the clock that dates files.
let_time_pass() {
	sleep 0.05
}

need_inodes() {
	[[ $(stat -f -c %T .) != @(overlayfs|fuse*) ]] || skip 'this file system hides inodes'
}

# runs FILE [PATH]: notes in `script` that a process maps FILE now, under PATH, and is sampled in it.
runs() {
	local now time pid=$((100 + RANDOM % 1000 + ++run_count * 1000))
	let_time_pass
	now=$(date +%s%N)
	: "${began:=$now}"
	time=$((LATE * 1000000000 + now - began))
	cat >>script <<-EOF
		mmap2 tid=$pid time=$time start=0x401000 length=0x1000 offset=0x1000 name=${2:-$PWD/$1} $(identity "$1")
		sample tick time=$((time + 1)) tid=$pid stack=-512,$((0x4012f4))
	EOF
	let_time_pass
}

# The major and the minor number are the two halves of `device`.
identity() {
	local device
	device=$(stat -c %d "$1")
	echo "inode=$(stat -c %i "$1")" \
		"device=$(((device >> 8 & 0xfff) | (device & 0xff | device >> 12 & 0xfff00) << 32))"
}

# perf_ends [LINE...]: builds in.data of `script` and the lines.
perf_ends() {
	let_time_pass
	printf '%s\n' "clock wall=$began time=$LATE.0" "$@" | cat - script |
		TICK=with=callchain record "host=${HOST:-$(uname -n)}" "release=$(uname -r)"
	rm script
	let_time_pass
}

with_id() {
	echo "build_id $CONVOY_ID path=$PWD/app"
}

# The function of each sample, or - for none.
functions() {
	report | sed -nE 's/^=> .* in (\w+)\+.*/\1/p; s/^=> .*/-/p' | xargs
}

is_verified() {
	converts in.data && equal "$(functions)" update_table &&
		summary_has '.files[0].verified and .warnings == []'
}

is_unverified() {
	converts "$@" in.data && equal "$(functions)" update_table &&
		summary_has '.files[0].verified | not' && warns names-unverified --buildid-mmap
}

is_refused() {
	converts in.data && equal "$(functions)" - &&
		warns wrong-file 'app is not the file that ran' && notes no-names
}

@test "the mapped inode is verified while untouched, and unverified once its ctime has changed" {
	need_inodes
	cp "$DEMO/convoy" app
	runs app
	perf_ends
	is_verified
	ln app as-a-later-perf-does
	is_unverified
}

@test "an mtime in the future is no modification" {
	need_inodes
	cp "$DEMO/convoy" app
	touch -d tomorrow app
	runs app
	perf_ends
	is_verified
}

@test "a recording without inodes gives unverified names, but only on its own machine" {
	cp "$DEMO/convoy" app
	runs app
	sed -i 's/ inode=.*//' script
	cp script again
	perf_ends
	is_unverified
	mv again script
	HOST=elsewhere perf_ends
	converts in.data
	equal "$(functions)" -
	does_not_warn wrong-file
}

@test "a modification after the mapping rules a file out, and the warning's cure works" {
	cp "$DEMO/convoy" app
	runs app
	perf_ends
	cp "$DEMO/convoy-debug-frame" app
	is_refused
	install -D "$DEMO/convoy" "root/$PWD/app"
	is_unverified --symfs root
}

@test "what was mapped after the modification keeps its names" {
	cp "$DEMO/shapes" app
	runs app
	cp "$DEMO/convoy" app
	runs app
	perf_ends "$(with_id)"
	converts in.data
	equal "$(functions)" '- update_table'
	warns wrong-file
}

@test "another inode rules a file out if it was there when perf ended, or is younger than the map" {
	need_inodes
	cp "$DEMO/convoy" app
	cp "$DEMO/convoy" other
	runs app
	mv other app
	perf_ends
	is_refused
	runs app
	perf_ends
	cp app other
	mv other app
	is_refused
}

@test "an old copy that came there after perf ended gives unverified names" {
	need_inodes
	cp "$DEMO/convoy" app
	runs app
	perf_ends
	cp -p app other
	mv other app
	is_unverified
}

@test "the header's build id holds whatever became of the file after perf ended" {
	cp "$DEMO/convoy" app
	runs app
	perf_ends "$(with_id)"
	is_verified
	touch app
	is_verified
	cp -p app copy
	mv copy app
	is_verified
	install -D app ".debug/.build-id/${CONVOY_ID:0:2}/${CONVOY_ID:2}/elf"
	cp "$DEMO/shapes" app
	is_verified
}

@test "the header's build id is void if the file was replaced or rewritten while perf ran" {
	need_inodes
	install -D "$DEMO/convoy" ".debug/.build-id/${CONVOY_ID:0:2}/${CONVOY_ID:2}/elf"
	for replace in mv cp; do
		cp "$DEMO/shapes" app
		cp "$DEMO/convoy" new
		runs app
		$replace new app
		perf_ends "$(with_id)"
		is_refused
		summary_has '.files[0].build_id == null'
	done
}

@test "under chroot the header has the build id of the file outside, and --symfs cures that" {
	need_inodes
	cp "$DEMO/shapes" app
	install -D "$DEMO/convoy" "jail/$PWD/app"
	runs "jail/$PWD/app" "$PWD/app"
	perf_ends "build_id $(readelf -n app | sed -n 's/.*Build ID: //p') path=$PWD/app"
	is_refused
	is_unverified --symfs jail
}

@test "a build id belongs to its input" {
	cp "$DEMO/convoy" app
	install -D app ".debug/.build-id/${CONVOY_ID:0:2}/${CONVOY_ID:2}/elf"
	runs app
	perf_ends "$(with_id)"
	mv in.data first.data
	cp "$DEMO/shapes" app
	runs app
	sed -i "s/$((0x4012f4))/$((0x4011c2))/" script
	perf_ends "build_id $(readelf -n app | sed -n 's/.*Build ID: //p') path=$PWD/app"
	exits 0 --stack-rows --summary summary.json -o "$OUT" first.data in.data
	equal "$(report | sed -n 's/.* user_stack: //p')" $'update_table\nstore::Cache<long, 4>::evict'
	summary_has '[.files[].verified] == [true, true]'
}

@test "the same build, copied over itself between two runs, keeps its names in both" {
	for run in first second; do
		cp "$DEMO/convoy" app
		runs app
		perf_ends "$(with_id)"
		mv in.data $run.data
	done
	exits 0 -o "$OUT" first.data second.data
	equal "$(functions)" 'update_table update_table'
}

@test "the files of perf inject --jit are younger than their maps, and count" {
	touch jitted-7-1.so
	runs jitted-7-1.so
	cp "$DEMO/convoy" jitted-7-1.so
	perf_ends
	is_verified
}
