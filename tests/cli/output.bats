#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# OUTPUT is replaced only when asked, and only by a finished file.

load helpers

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
	says 'exists'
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
		{ echo before && exits 0 "$options" "$BASIC" -; } >redirected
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
