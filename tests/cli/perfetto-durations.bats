#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The slices that entries and exits make in a Perfetto trace, as protoc decodes them.

load helpers

OUT=out.pftrace

# Only a schema tells protoc a short string from a message.
decode() {
	cat >slices.proto <<-EOF
		syntax = "proto2";
		message Trace { repeated Packet packet = 1; }
		message Packet {
			optional uint64 time = 8; optional uint32 sequence = 10;
			optional Event event = 11; optional Track track = 60;
		}
		message Track {
			optional uint64 uuid = 1; optional string title = 2;
			optional Thread thread = 4; optional bool apart = 9;
		}
		message Thread { optional int32 pid = 1; optional int32 tid = 2; }
		message Event {
			repeated Argument argument = 4; optional int32 type = 9; optional uint64 on = 11;
			optional string category = 22; optional string name = 23;
		}
		message Argument {
			optional uint64 unsigned = 3; optional int64 signed = 4; optional string text = 6;
			optional uint64 pointer = 7; optional string key = 10;
			repeated Argument member = 11; repeated Argument element = 12;
		}
	EOF
	protoc --decode Trace slices.proto <"$OUT"
}

# `TRACK BEGIN END DEPTH NAME` for each slice, where a track is a thread's id or cpuN.
slices() {
	decode | awk '
		$1 == "time:" { time = $2 }
		$1 == "sequence:" { is_call = $2 % 256 == 1 }
		!is_call { next }
		$1 == "uuid:" { uuid = $2 }
		$1 == "tid:" { track[uuid] = $2 }
		$1 == "title:" { track[uuid] = "cpu" ($5 + 0) }
		$1 == "type:" { type = $2 }
		$1 == "on:" { on = $2 }
		$1 == "on:" && type == 2 { d = --depth[on]; print track[on], begin[d], time, d, name[d] }
		$1 == "name:" { d = depth[on]++; begin[d] = time; split($0, part, "\""); name[d] = part[2] }
	' | sort -k 1,1 -k 2,2n -k 4,4n
}

# draws [OPTION...] <LINES: in.data gives those slices, and no other.
draws() {
	local expected
	expected=$(cat)
	converts "$@" in.data && equal "$(slices)" "$expected"
}

# pair SYSTEM ENTRY EXIT [FIELD...]: $EXIT holds more words for the second event.
pair() {
	local name field
	for name in "$2" "$3 ${EXIT:-}"; do
		echo "event $name system=$1"
		for field in "${@:4}"; do
			echo "field '$field'"
		done
	done
}

reads() {
	pair syscalls sys_enter_read sys_exit_read 'long __syscall_nr'
}

raw_calls() {
	pair raw_syscalls sys_enter sys_exit 'long id' 'unsigned long args[1]' 'long ret'
}

locks() {
	pair lock contention_begin contention_end 'void * lock_addr' 'unsigned long flags'
}

timers() {
	pair timer hrtimer_expire_entry hrtimer_expire_exit 'void * hrtimer'
}

# probe ENTRY RETURN
probe() {
	cat <<-EOF
		event $1 system=probe
		field 'unsigned long __probe_ip'
		event $2 system=probe
		field 'unsigned long __probe_func'
		field 'unsigned long __probe_ret_ip'
	EOF
}

# call ENTRY EXIT BEGIN END [WORD...]
call() {
	echo "sample $1 time=$3 ${*:5}"
	echo "sample $2 time=$4 ${*:5}"
}

read_call() {
	call sys_enter_read sys_exit_read "$@"
}

# listed_calls NAME ENTRY EXIT: `THREAD BEGIN END` from perf's listing, for calls that do not nest.
listed_calls() {
	listing "$1" | tr -d .: | awk -v entry="$2" -v leave="$3" '
		$4 ~ entry { begin[$1] = $3 }
		$4 ~ leave && begin[$1] { print $1, begin[$1], $3; begin[$1] = "" }' | sort
}

@test "system calls and probes take as long as perf's listing says" {
	converts_fixture x86_64-6.1/syscalls
	same_lines <(listed_calls x86_64-6.1/syscalls ^sys_enter ^sys_exit) <(slices | cut -d ' ' -f 1-3 | sort)
	converts_fixture x86_64-6.1/probes
	same_lines <(listed_calls x86_64-6.1/probes '^open$' ^open_ret) <(slices | cut -d ' ' -f 1-3 | sort)
}

@test "a slice has the fields of both halves, in any byte order" {
	for machine in '' 'big bits=32'; do
		record "$machine" <<-EOF
			event sys_enter_read system=syscalls
			field 'unsigned int fd' size=4
			field 'char * buf'
			field '__data_loc char[] path'
			field 'u16 list[2]' size=2 count=2
			event sys_exit_read system=syscalls
			field 'long ret' signed
			sample sys_enter_read time=1 tid=7 .fd=3 .buf=0xc0000000 .path=/etc .list=5,6
			sample sys_exit_read time=2 tid=7 .ret=-2
		EOF
		draws <<<'7 1 2 0 sys_read'
		decode | xargs >all
		holds all 'category: syscalls' \
			'key: entry member \{ unsigned: 3 key: fd \} member \{ pointer: 3221225472 key: buf \}' \
			'text: /etc key: path' 'key: list element \{ unsigned: 5 \} element \{ unsigned: 6 \}' \
			'key: exit member \{ signed: -2 key: ret \}'
	done
}

@test "calls nest on their thread, across CPUs and at equal times" {
	record <<-EOF
		$(reads; locks)
		sample sys_exit_read time=9 cpu=0 tid=7
		$(read_call 2 20 cpu=1 tid=8)
		sample sys_enter_read time=1 cpu=2 tid=7
		$(call contention_begin contention_end 1 4 cpu=2 tid=7)
	EOF
	draws <<-EOF
		7 1 9 0 sys_read
		7 1 4 1 contention
		8 2 20 0 sys_read
	EOF
}

@test "a wait for a lock runs from its first begin, and is matched by the lock's address" {
	record <<-EOF
		$(locks)
		sample contention_begin time=1 tid=7 .lock_addr=16 .flags=33
		$(call contention_begin contention_end 2 3 tid=7 .lock_addr=24)
		sample contention_begin time=4 tid=7 .lock_addr=16 .flags=32
		sample contention_end time=5 tid=7 .lock_addr=32
		sample contention_end time=6 tid=7 .lock_addr=16
	EOF
	draws <<-EOF
		7 1 6 0 contention
		7 2 3 1 contention
	EOF
}

@test "timers and the idle thread's calls are drawn on their CPU" {
	record <<-EOF
		$(timers; locks)
		$(call hrtimer_expire_entry hrtimer_expire_exit 1 4 cpu=1 tid=7)
		$(call contention_begin contention_end 2 6 cpu=2 tid=0)
		$(call contention_begin contention_end 3 7 cpu=3 tid=0)
	EOF
	draws <<-EOF
		cpu1 1 4 0 hrtimer_expire
		cpu2 2 6 0 contention
		cpu3 3 7 0 contention
	EOF
}

@test "a lane is no CPU, so its interrupts are drawn on their thread" {
	TICK=without=cpu record <<-EOF
		$(pair irq softirq_entry softirq_exit 'unsigned long vec' | sed '/^event/s/$/ without=cpu/; /^field/s/$/ size=4/')
		$(call softirq_entry softirq_exit 1 4 tid=7 .vec=9)
	EOF
	draws <<<'7 1 4 0 softirq RCU'
}

@test "events that only sound like a pair make no slice" {
	record <<-EOF
		$(pair kvm kvm_entry kvm_exit; pair ext4 ext4_write_begin ext4_write_end 'long ino')
		$(pair probe open open_ret)
		$(call kvm_entry kvm_exit 1 2 tid=7; call ext4_write_begin ext4_write_end 3 4 tid=7)
		$(call open open_ret 5 6 tid=7)
	EOF
	draws </dev/null
}

@test "a half alone makes no slice, and nor does a pair that crosses another" {
	record <<-EOF
		$(reads; locks)
		sample sys_exit_read time=1 tid=7
		sample sys_enter_read time=2 tid=7
		sample sys_enter_read time=3 tid=7
		sample contention_begin time=4 tid=7
		sample sys_exit_read time=5 tid=7
		sample contention_end time=6 tid=7
		sample sys_enter_read time=7 tid=7
		sample sys_exit_read time=8 tid=8
	EOF
	draws <<<'7 3 5 0 sys_read'
	draws --event '!sys_exit_read' <<<'7 4 6 0 contention'
}

@test "a sample that perf wrote twice counts once" {
	record <<-EOF
		$(reads)
		$(read_call 1 2 tid=7 | sed p)
	EOF
	draws <<<'7 1 2 0 sys_read'
}

@test "loss on any CPU breaks a thread's call, from that CPU's last event on" {
	record <<-EOF
		$(reads; timers)
		$(read_call 1 2 tid=7)
		sample tick time=3 cpu=1
		$(read_call 4 5 tid=7)
		$(call hrtimer_expire_entry hrtimer_expire_exit 6 7 tid=7)
		lost time=8 cpu=1 count=2
		sample tick time=9 cpu=1
		$(read_call 10 11 tid=7)
		sample tick time=12 cpu=2
		$(read_call 20 21 tid=7)
		lost time=22 cpu=2 count=2
	EOF
	draws <<-EOF
		7 1 2 0 sys_read
		7 10 11 0 sys_read
		cpu0 6 7 0 hrtimer_expire
	EOF
}

@test "where CPUs are missing, only what cannot leave its CPU is drawn" {
	record <<-EOF
		$(reads; timers)
		$(read_call 1 2 tid=7; call hrtimer_expire_entry hrtimer_expire_exit 3 4 tid=7)
		sample tick time=5 cpu=1
	EOF
	draws --cpu 0 <<<'cpu0 3 4 0 hrtimer_expire'
	warns cpus-missing
}

@test "a time window keeps the calls that lie wholly in it" {
	record <<-EOF
		$(reads)
		$(read_call 1.0 2.0 tid=7; read_call 3.0 4.0 tid=7; read_call 5.0 6.0 tid=7)
	EOF
	draws --time 1.5,5.5 --time-offset 1 <<<'7 3000000001 4000000001 0 sys_read'
}

@test "a half that is thinned, or filtered along with its partner, makes no slice" {
	record <<-EOF
		$(EXIT='period=2 without=period' reads)
		$(read_call 1 2 tid=7)
	EOF
	draws </dev/null
	record <<-EOF
		$(reads)
		sample sys_enter_read time=1 tid=7
		$(read_call 2 3 tid=7)
		sample sys_exit_read time=4 tid=7
	EOF
	draws </dev/null
}

@test "two threads that had one id share no call" {
	record <<-EOF
		$(reads)
		fork time=1 tid=7 ptid=1
		$(read_call 2 3 tid=7)
		sample sys_enter_read time=4 tid=7
		exit time=5 tid=7 ptid=1
		fork time=6 tid=7 pid=1 ptid=1
		sample sys_exit_read time=7 tid=7 pid=1
		$(read_call 8 9 tid=7 pid=1)
	EOF
	draws <<-EOF
		7 2 3 0 sys_read
		7 8 9 0 sys_read
	EOF
	equal "$(decode | grep -E '^ +[pt]id:' | xargs)" 'pid: 7 tid: 7 pid: 1 tid: 7'
}

@test "a probe may recurse, but a return that could be of either call makes no slice" {
	record <<-EOF
		$(probe f f__return)
		sample f time=1 tid=7
		$(call f f__return 2 3 tid=7)
		sample f__return time=4 tid=7
		sample f time=5 tid=7
		$(call f f__return 6 7 tid=7; call f f__return 8 9 tid=7)
	EOF
	draws <<-EOF
		7 1 4 0 f
		7 2 3 1 f
	EOF
}

@test "a probe that never recurses is drawn again after a missed return" {
	record <<-EOF
		$(probe f f_ret)
		sample f time=1 tid=7
		$(call f f_ret 2 3 tid=7; call f f_ret 4 5 tid=7)
		sample f time=6 tid=7
		sample f_ret time=7 tid=7 .__probe_ret_ip=8
	EOF
	draws <<<'7 4 5 0 f'
}

@test "a system call that the trace processor draws is not drawn again" {
	script=$(
		reads
		raw_calls
		locks
		echo 'sample sys_enter time=1 tid=7'
		echo 'sample sys_enter_read time=2 tid=7'
		call contention_begin contention_end 3 4 tid=7
		echo 'sample sys_exit time=5 tid=7'
		echo 'sample sys_exit_read time=6 tid=7'
		call sys_enter sys_exit 7 8 tid=7 .id=39
	)
	record <<<"$script"
	draws <<<'7 3 4 0 contention'
	decode >all
	holds all ' 329 \{' 'apart: true'
}

# The time of each raw entry that the trace processor is to draw.
typed_entries() {
	protoc --decode_raw <"$OUT" | awk '/^      1: / { time = $2 } /^      329 [{]/ { print time }' | sort -n | xargs
}

@test "a raw system call whose exit may be lost starts no slice, and the others still do" {
	record <<-EOF
		$(raw_calls)
		$(call sys_enter sys_exit 1 2 tid=7)
		sample sys_enter time=3 tid=7
		sample sys_enter time=4 tid=8
		sample sys_exit time=5 tid=8 cpu=1
		$(call sys_enter sys_exit 6 7 tid=9)
		lost time=10 count=2 cpu=1
		sample tick time=10 cpu=1
		sample sys_exit time=11 tid=7
		$(call sys_enter sys_exit 12 13 tid=7)
	EOF
	converts in.data
	equal "$(typed_entries)" '1 4 12'
	summary_has '.events == 11'
}

@test "a call does not span the gap between two recordings" {
	record <<-EOF
		$(reads)
		sample tick time=1.0 cpu=1
		$(read_call 2.0 3.0 tid=7)
		sample sys_enter_read time=4.0 tid=7
	EOF
	mv in.data first.data
	record <<-EOF
		$(reads)
		sample sys_exit_read time=50.0 tid=7
		$(read_call 51.0 52.0 tid=7)
	EOF
	# A run is known by its first id, which follows the header.
	poke in.data 104 '\xff'
	exits 0 -o "$OUT" first.data in.data
	same_lines /dev/stdin <(slices) <<-EOF
		7 2000000000 3000000000 0 sys_read
		7 51000000000 52000000000 0 sys_read
	EOF
}

@test "each machine has its own sequence and tracks" {
	record <<-EOF
		$(reads)
		$(read_call 1 2 tid=7)
	EOF
	converts --machine 3 in.data
	equal "$(decode | grep -E 'sequence:|uuid:' | sort -u | xargs)" \
		"uuid: $((1 << 56 | 3 << 24 | 1)) sequence: $((3 << 8 | 1))"
}
