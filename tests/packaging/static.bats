#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# `make static` gives one file that needs nothing beside it.

load common

# It is built here, since the program under test may have sanitizers, which cannot be static.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	plain_make static-libraries 2>shortfalls || return 0
	plain_make -j "$(nproc)" static BUILD="$PWD" 2>complaints || { cat complaints && false; }
}

need_static_program() {
	[ ! -s "$BATS_FILE_TMPDIR/shortfalls" ] || skip "$(cat "$BATS_FILE_TMPDIR/shortfalls")"
	mkdir root
	cp "$BATS_FILE_TMPDIR/static/$PROGRAM" root/
}

# in_root FOLDER COMMAND...
in_root() {
	if [ "$EUID" -eq 0 ]; then
		unshare --root "$@"
	else
		unshare --map-root-user --root "$@"
	fi
}

need_empty_root() {
	need_static_program
	in_root / true || skip 'the root folder cannot be changed here'
}

@test "the static program is linked without a warning, as of parts that glibc would load" {
	need_static_program
	diff /dev/null "$BATS_FILE_TMPDIR/complaints"
}

@test "the static program writes the same bytes in an empty root" {
	need_empty_root
	cp "$TOP"/fixtures/x86_64-6.1/{basic.data,lost.data.zst} "$TOP/fixtures/s390x-6.1/zstd.data" root/
	for recording in basic.data lost.data.zst zstd.data; do
		for option in --jobs=4 --compression={zlib,zstd} --format=perfetto; do
			echo "$recording $option"
			in_root root "/$PROGRAM" -f --kallsyms none "$option" "$recording" trace
			(cd root && "$CONVERTER" -f --kallsyms none "$option" "$recording" ../trace)
			cmp trace root/trace
		done
	done
}

@test "the static program reads a pipe in an empty root" {
	need_empty_root
	gzip <"$TOP/fixtures/x86_64-6.1/pipe.data" | in_root root "/$PROGRAM" --kallsyms none - trace
	gzip <"$TOP/fixtures/x86_64-6.1/pipe.data" | "$CONVERTER" --kallsyms none - trace
	cmp trace root/trace
}
