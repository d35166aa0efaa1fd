#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# OUTPUT is replaced only when asked, and only by a finished file.

load helpers

# A file that keeps one of these attributes could not be removed.
teardown() {
	[[ ! -e has-attributes ]] || chattr -R -ia disk
	no_reader_died
}

need_attribute() {
	chattr "$@" || skip 'attributes of files cannot be set here'
	touch has-attributes
}

# refuses_unread COMMAND...: it fails, and leaves all of its standard input in the pipe.
refuses_unread() {
	{ ends_with 1 "$@" && cmp - "$X86/pipe.data"; } < <(cat "$X86/pipe.data")
}

# keeps_pipe FOLDER COMMAND...: it fails, and what it read from the pipe is kept in that folder.
keeps_pipe() {
	ends_with 1 "${@:2}" < <(cat "$X86/pipe.data") && says "kept as $1/perf-pipe-1.data" &&
		cmp "$X86/pipe.data" "$1/perf-pipe-1.data" && rm "$1/perf-pipe-1.data"
}

# cannot_replace REGEX [COMMAND...]: neither as the trace nor as the summary, under that command.
cannot_replace() {
	mkdir -p scratch
	TMPDIR=scratch keeps_pipe scratch "${@:2}" "$PROGRAM" --force - disk/out.dat &&
		says "disk/out.dat: .*$1" &&
		keeps_pipe . "${@:2}" "$PROGRAM" --summary disk/out.dat - new.dat &&
		says "disk/out.dat: .*$1" && old_output_is_whole && [[ ! -e new.dat ]]
}

# on_odd_disk 'TRAIT...' COMMAND...: with the calls that a file system of those traits refuses.
on_odd_disk() {
	[[ -e odd.so ]] || cc -shared -fPIC -D_GNU_SOURCE -o odd.so -x c - <<-'EOF' || return
		#include <errno.h>
		#include <fcntl.h>
		#include <stdarg.h>
		#include <stdio.h>
		#include <stdlib.h>
		#include <string.h>
		#include <sys/syscall.h>
		#include <unistd.h>

		#define REFUSE(trait, condition, error) \
			if (strstr(getenv("TRAITS"), trait) && (condition)) \
				return errno = error, -1

		int open64(const char *path, int flags, ...)
		{
			va_list rest;

			REFUSE("no-tmpfile", (flags & O_TMPFILE) == O_TMPFILE, EOPNOTSUPP);
			va_start(rest, flags);
			return openat64(AT_FDCWD, path, flags, va_arg(rest, mode_t));
		}

		int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
		{
			REFUSE("no-links", 1, EPERM);
			REFUSE("no-proc", flags, ENOENT);
			return syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
		}

		int rename(const char *from, const char *to)
		{
			REFUSE("no-rename", 1, ENOSYS);
			return renameat(AT_FDCWD, from, AT_FDCWD, to);
		}
	EOF
	TRAITS=$1 LD_PRELOAD=$PWD/odd.so ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 "${@:2}"
}

@test "an existing OUTPUT needs --force" {
	old_output
	exits 1 "$BASIC" disk/out.dat
	says 'exists' --force
	old_output_is_whole
	exits 0 -f "$BASIC" disk/out.dat
	converts_to disk/out.dat "$BASIC"
	folder_holds disk out.dat
}

@test "--force puts a new file in place, and never writes into the old one" {
	echo old >out.dat
	ln out.dat other-name
	converts "$BASIC"
	holds out.dat tracing7
	equal "$(cat other-name)" old
}

@test "a refusal leaves the old OUTPUT whole, even with --force" {
	old_output
	head -c 30000 "$BASIC" >in.data
	exits 1 --force in.data disk/out.dat
	old_output_is_whole
}

@test "a file that appears during the conversion is not replaced" {
	record_long_pipe
	mkdir disk
	exits 1 - disk/out.dat < <(cat in.data && echo old >disk/out.dat)
	says 'exists' 'kept as disk/perf-pipe-1.data'
	cmp in.data disk/perf-pipe-1.data
	rm disk/perf-pipe-1.data
	old_output_is_whole
}

@test "a symbolic link is followed, also to a file that is yet to be" {
	exits 0 "$BASIC" expected.dat
	old_output
	ln -s out.dat disk/near
	ln -s disk/near link.dat
	exits 1 "$BASIC" link.dat
	exits 0 --force "$BASIC" link.dat
	cmp expected.dat disk/out.dat
	rm disk/out.dat
	exits 0 --force "$BASIC" link.dat
	cmp expected.dat disk/out.dat
	[[ -L link.dat && -L disk/near ]]
}

@test "INPUT is never written over, under any name" {
	install -m 644 "$BASIC" in.data
	ln in.data hard.dat
	ln -s in.data soft.dat
	for name in in.data ./in.data hard.dat soft.dat; do
		run "$PROGRAM" --force in.data $name
		[[ $status == [12] && ${output,,} == *input* ]]
	done
	run bash -c '"$PROGRAM" --force - in.data <in.data'
	[[ $status == [12] ]]
	run bash -c '"$PROGRAM" in.data - >>in.data'
	[[ $status == [12] ]]
	cmp "$BASIC" in.data
}

@test "nor is a file of a --threads folder, of symbols, or of borrowed formats" {
	cp -r --no-preserve=mode "$X86/threads.data" "$X86/kallsyms.gz" "$BASIC" .
	for name in threads.data/data threads.data/data.2 kallsyms.gz basic.data; do
		run "$PROGRAM" --force --kallsyms kallsyms.gz --formats-from basic.data threads.data $name
		[[ $status == [12] ]]
		cmp "$X86/$name" $name
	done
}

@test "a FIFO is written to, not replaced" {
	mkfifo fifo
	timeout 60 cat fifo >received 3>&- &
	exits 0 "$BASIC" fifo
	wait $!
	[[ -p fifo ]]
	converts_to received "$BASIC"
}

# Root gets a node of its own, since a fault could replace the machine's.
@test "the null device is written to, not replaced" {
	if ((EUID == 0)); then
		{ mknod null c 1 3 && : >null; } || skip 'no device can be made here'
	else
		ln -s /dev/null null
	fi
	exits 0 "$BASIC" null
	says '305 events'
	exits 0 --force "$BASIC" null
	[[ -c null ]]
}

# No driver has the number 0.
@test "a block device needs --force" {
	mknod device b 0 0 || skip 'no device can be made here'
	exits 1 "$BASIC" device
	says 'block device' --force
	[[ -b device ]]
}

@test "a folder, a missing folder and a read-only folder are clear errors" {
	mkdir -m 555 folder
	exits 1 --force "$BASIC" folder
	says 'folder.*(directory|folder)'
	exits 1 "$BASIC" absent/out.dat
	says 'absent/out.dat.*No such file'
	need_file_modes
	ends_with 1 unprivileged "$PROGRAM" "$BASIC" folder/out.dat
	says 'Permission denied'
}

@test "another user's file in a sticky folder stays, unless it may be replaced" {
	local plain=(setpriv --inh-caps=-all --bounding-set=-all)
	old_output
	chmod 1777 disk
	chmod 666 disk/out.dat
	{ chown 1 disk disk/out.dat && "${plain[@]}" true; } || skip 'only root can give files away'
	cannot_replace 'not permitted.*another name' "${plain[@]}"
	# These three may: a holder of CAP_FOWNER, the file's owner and the folder's.
	exits 0 --force "$BASIC" disk/out.dat
	ends_with 0 "${plain[@]}" "$PROGRAM" --force - disk/out.dat <"$BASIC"
	chown 0 disk
	chown 1 disk/out.dat
	ends_with 0 "${plain[@]}" "$PROGRAM" --force - disk/out.dat <"$BASIC"
}

@test "a container's root has no power over a stranger's file in a sticky folder" {
	need_small_disk
	old_output
	chmod 1777 disk
	chown 1 disk disk/out.dat || skip 'only root can give files away'
	cannot_replace 'not permitted' unshare --map-root-user
}

@test "a bind-mounted file stays, and the advice works" {
	bound() {
		unshare --map-root-user --mount sh -c 'mount --bind outside disk/out.dat && "$@"' sh "$@"
	}
	need_small_disk
	old_output
	touch outside
	cannot_replace 'busy.*give - .*redirect' bound
	bound sh -c "'$PROGRAM' '$BASIC' - >disk/out.dat"
	converts_to outside "$BASIC"
}

@test "an immutable or append-only file stays" {
	old_output
	need_attribute +i disk/out.dat
	cannot_replace 'not permitted'
	chattr -i +a disk/out.dat
	cannot_replace 'not permitted'
}

@test "an immutable folder takes no file, and an append-only one only a new file" {
	old_output
	need_attribute +i disk
	refuses_unread "$PROGRAM" --force - disk/out.dat
	refuses_unread "$PROGRAM" - disk/new.dat
	says 'disk/new.dat: .*not permitted'
	chattr -i +a disk
	cannot_replace 'not permitted'
	exits 0 "$BASIC" disk/new.dat
	folder_holds disk new.dat out.dat
}

@test "a name that is too long is refused before reading" {
	refuses_unread "$PROGRAM" - "$(printf %02000d 0)"
	says 'too long.*shorter'
	ends_with 0 on_odd_disk no-tmpfile "$PROGRAM" "$BASIC" "$(printf %0255d 0)"
}

@test "a path that leaves no room for a temporary name takes a new file, and replaces none" {
	local folder
	folder=$(printf '%0203d/' {1..20})
	mkdir -p "$folder"
	exits 0 "$BASIC" "${folder}out.dat"
	refuses_unread "$PROGRAM" --force - "${folder}out.dat"
	says 'temporary name.*shorter path'
	converts_to "${folder}out.dat" "$BASIC"
}

@test "a file system that can neither link nor rename keeps the pipe, and nothing else" {
	mkdir disk
	keeps_pipe disk on_odd_disk 'no-tmpfile no-links no-rename' "$PROGRAM" - disk/out.dat
	says 'out.dat: .*give - and redirect'
	folder_holds disk
}

@test "files are made and replaced without hard links, unnamed files or /proc" {
	for traits in 'no-links no-tmpfile' no-tmpfile no-links no-proc; do
		rm -rf disk && mkdir disk
		for option in --quiet --force; do
			ends_with 0 on_odd_disk "$traits" "$PROGRAM" $option --summary disk/summary.json \
				- disk/out.dat < <(cat "$X86/pipe.data")
			converts_to disk/out.dat - < <(cat "$X86/pipe.data")
			folder_holds disk out.dat summary.json
			equal "$(stat -c %a disk/out.dat disk/summary.json | xargs)" '600 644'
		done
	done
}

@test "without hard links too, a file that appears is not replaced" {
	record_long_pipe
	mkdir disk
	ends_with 1 on_odd_disk 'no-links no-tmpfile' "$PROGRAM" - disk/out.dat \
		< <(cat in.data && echo old >disk/out.dat)
	says 'exists' 'kept as disk/perf-pipe-1.data'
	cmp in.data disk/perf-pipe-1.data
	rm disk/perf-pipe-1.data
	old_output_is_whole
}

@test "the trace is no more readable than the recording, or than the umask allows" {
	has_mode() {
		install -m "$1" "$BASIC" in.data
		converts in.data
		equal "$(stat -c %a out.dat)" "$2"
	}
	has_mode 755 644
	has_mode 640 640
	has_mode 600 600
	exits 0 --force - out.dat <in.data
	equal "$(stat -c %a out.dat)" 600
	umask 077
	has_mode 644 600
}

@test "a size limit leaves the old OUTPUT whole" {
	old_output
	for options in --jobs=1 --jobs=4 --compression=zstd --format=perfetto; do
		ends_with 1 limited -f 8 "$PROGRAM" -f $options "$FIXTURES/s390x-6.1/zstd.data" disk/out.dat
		says 'File too large'
		old_output_is_whole
	done
}

@test "a full disk leaves the old OUTPUT whole" {
	need_small_disk
	record_long_pipe
	ends_with 1 on_small_disk "echo old >disk/out.dat; '$PROGRAM' -f in.data disk/out.dat ||
		{ status=\$?; cp -r disk after; exit \$status; }"
	says 'out.dat.*No space left'
	cp -r after/. disk
	old_output_is_whole
}

@test "a full scratch disk is a clear error" {
	need_small_disk
	record_long_pipe
	ends_with 1 on_small_disk "cat in.data | TMPDIR=disk '$PROGRAM' - out.dat"
	says 'No space left' TMPDIR
	[[ ! -e out.dat ]]
}

@test "a pipe spills under TMPDIR where that is set, and leaves nothing there" {
	mkdir scratch
	TMPDIR=scratch converts - < <(cat "$X86/pipe.data")
	folder_holds scratch
	TMPDIR=absent refuses scratch - < <(cat "$X86/pipe.data")
	says absent
}

@test "standard output gets the same bytes as a file, in every format" {
	for options in --file-version={6,7} --compression=zstd --format=perfetto; do
		converts "$options" "$BASIC"
		exits 0 "$options" "$BASIC" - | cmp - out.dat
		{ echo before; exits 0 "$options" "$BASIC" -; } >redirected
		cmp redirected <(echo before && cat out.dat)
	done
}

@test "a standard output that is full is an error" {
	exits 1 "$BASIC" - >/dev/full
	says 'No space left'
}

@test "a terminal is refused as output" {
	run on_terminal "'$PROGRAM' '$BASIC' -"
	[[ $status == [12] ]]
	holds screen 'terminal'
	lacks screen tracing
}
