#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# --debuginfod, against a mock server on the loopback device.

load helpers

CONVOY=$FIXTURES/programs/x86_64-6.1/root/opt/demo/convoy

# serve MODE [FILE]: also records a frame in convoy, known by its build id, and one in another file.
serve() {
	local offset id='misc=0x4002 device=0xdcdde97a00000014 inode=0x42d11a89413dec29'
	offset=$(nm "$CONVOY" | sed -n 's/ t update_table$//p')
	TICK=with=callchain record <<-EOF
		mmap2 tid=7 start=0x401000 length=0x1000 offset=0x1000 name=/gone/convoy $id \
			generation=0xcfb23b41c08bae53
		mmap2 tid=7 start=0x501000 length=0x1000 offset=0x1000 name=/gone/other $id
		sample tick time=1.0 tid=7 stack=-512,$((0x400000 + 0x$offset + 4)),$((0x501100))
	EOF
	mkfifo log
	"$TOOLS/mock-debuginfod" "$@" >log 3>&- &
	server=$!
	exec {log}<log
	read -r -u "$log" DEBUGINFOD_URLS
	export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy='*'
}

teardown() {
	kill "$server"
}

@test "a file of unknown length is fetched, and only on request" {
	serve unsized "$CONVOY"
	converts in.data
	[[ ! -e cache ]]
	converts --debuginfod in.data
	holds <(report) 'in update_table\+0x4$'
	does_not_warn debuginfod
}

@test "a server that lacks a file is no trouble" {
	serve empty
	converts --debuginfod in.data
	read -r -t 0 -u "$log"
	does_not_warn debuginfod
}

@test "a refused connection is told" {
	serve refusing
	converts --debuginfod in.data
	warns debuginfod 'Connection refused'
}

@test "a silent server is given up at the library's timeout, and not asked again" {
	serve silent
	DEBUGINFOD_TIMEOUT=1 DEBUGINFOD_RETRY_LIMIT=0 converts --debuginfod in.data
	warns debuginfod 'took too long'
	read -r -u "$log"
	if read -r -t 0 -u "$log"; then
		fail 'it was asked twice'
	fi
}

@test "a signal ends the wait for a silent server" {
	local converter status=0
	serve silent
	DEBUGINFOD_TIMEOUT=0 "$PROGRAM" --debuginfod in.data out.dat 3>&- &
	converter=$!
	read -r -u "$log"
	kill "$converter"
	wait "$converter" || status=$?
	equal "$status" 143
	[[ ! -e out.dat ]]
}
