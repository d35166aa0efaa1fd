#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# `make static` gives one file that needs nothing beside it.

load common

# It is linked here, from the objects of the program under test if those can be static.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	plain_make static-libraries 2>shortfalls || return 0
	[ -n "$INSTRUMENTED" ] || cp -a "$(dirname "$CONVERTER")/src" .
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

@test "a static link has all that libdw needs for call frames and compressed source lines" {
	need_empty_root
	cat >lines.c <<-'END'
		#include <elfutils/libdw.h>
		#include <fcntl.h>
		#include <stdio.h>
		#include <stdlib.h>
		int main(int argc, char **argv) {
			Dwarf_Addr address = strtoull(argv[2], NULL, 16);
			Elf *elf = (elf_version(EV_CURRENT), elf_begin(open(argv[1], O_RDONLY), ELF_C_READ, NULL));
			Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
			Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
			Dwarf_Frame *frame;
			Dwarf_Die unit;
			int line;
			if (dwarf_cfi_addrframe(cfi, address, &frame) || !dwarf_addrdie(dwarf, address, &unit) ||
			    dwarf_lineno(dwarf_getsrc_die(&unit, address), &line))
				return puts(dwarf_errmsg(-1));
			printf("line %d\n", line);
			return dwarf_cfi_end(cfi) || dwarf_end(dwarf) || elf_end(elf);
		}
	END
	plain_make static BUILD="$PWD" SOURCES="$PWD/lines.c" CFLAGS='-g -gz -fasynchronous-unwind-tables'
	cp "static/$PROGRAM" root/lines
	address=$(nm root/lines | sed -n 's/ T main$//p')
	[ "$(in_root root /lines lines "$address")" = 'line 5' ]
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
