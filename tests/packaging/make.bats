#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The Makefile as a user or a packager meets it.

load common

# With the program under test, which must not be built anew with other flags.
staged_make() {
	plain_make BUILD="$(dirname "$CONVERTER")" --old-file="$CONVERTER" DESTDIR="$PWD/the stage" "$@"
}

@test "install puts five files under DESTDIR and PREFIX, whatever the umask" {
	umask 077
	staged_make install PREFIX=/opt/x
	find 'the stage' -type f -printf '%P %m\n' | LC_ALL=C sort >installed
	diff - installed <<-END
		opt/x/bin/$PROGRAM 755
		opt/x/share/bash-completion/completions/$PROGRAM 644
		opt/x/share/man/man1/$PROGRAM.1 644
		opt/x/share/man/man7/$PROGRAM.7 644
		opt/x/share/zsh/site-functions/_$PROGRAM 644
	END
	"the stage/opt/x/bin/$PROGRAM" "$TOP/fixtures/x86_64-6.1/basic.data" trace.dat
}

@test "uninstall removes what install put there, and nothing else" {
	staged_make install
	touch 'the stage/usr/local/bin/neighbour'
	staged_make uninstall
	[ "$(find 'the stage' -type f)" = 'the stage/usr/local/bin/neighbour' ]
}

@test "a packager's flags come after ours" {
	plain_make --dry-run BUILD="$PWD/build" CPPFLAGS=-DTHEIRS CFLAGS='-O1 -fno-common' \
		LDFLAGS=-Wl,-O1 >commands
	grep -e '-DTHEIRS .*-D_FORTIFY_SOURCE=2 -fstack-protector-strong .*-O1 -fno-common .* -c ' commands
	grep -e "-z,now -Wl,-O1 -o $PWD/build/$PROGRAM " commands
}

@test "a packager's level of fortification stands alone" {
	plain_make --dry-run BUILD="$PWD/build" CPPFLAGS=-D_FORTIFY_SOURCE=3 >commands
	[ "$(grep -o -e '-._FORTIFY_SOURCE[=0-9]*' commands | sort -u)" = -D_FORTIFY_SOURCE=3 ]
}

@test "a missing library and an old one are named in one line" {
	mkdir libraries
	for library in libtraceevent:1.5.0 lib{dw,elf}:0.188 zlib:1.2.13 libzstd:1.3.8 liblzma:5.4.1; do
		printf 'Name: a\nDescription: a\nVersion: %s\n' "${library#*:}" >"libraries/${library%:*}.pc"
	done
	run -2 plain_make BUILD="$PWD/build" PKG_CONFIG="env PKG_CONFIG_LIBDIR=$PWD/libraries pkg-config"
	[ "${#lines[@]}" -eq 1 ]
	[[ $output == *'needs libtracefs 1.0 or later (found none); libzstd 1.4.0 or later (found 1.3.8);'* ]]
}

@test "a missing libiberty is named in one line" {
	mkdir -p headers/libiberty
	echo '#error absent' | tee headers/demangle.h >headers/libiberty/demangle.h
	run -2 plain_make BUILD="$PWD/build" CPPFLAGS="-I$PWD/headers"
	[ "${#lines[@]}" -eq 1 ]
	[[ $output == *'needs a C compiler that finds libiberty and its demangle.h; try'* ]]
}

@test "libiberty's header need not be in a folder of its own" {
	mkdir -p headers/libiberty
	echo '#error absent' >headers/libiberty/demangle.h
	echo 'char *cplus_demangle(const char *, int);' >headers/demangle.h
	plain_make libraries CPPFLAGS="-I$PWD/headers"
}

@test "an archive that the static build lacks is named in one line" {
	run -2 plain_make static BUILD="$PWD/build" LDLIBS=-labsent
	[ "${#lines[@]}" -eq 1 ]
	[[ $output == *'needs '*@(libabsent|libc).a';'* ]]
}

@test "the Debian package has the program's version" {
	[ -d "$TOP/debian" ] || skip 'this tree has no debian/'
	version=$("$CONVERTER" --version | sed -n "1s/^$PROGRAM //p")
	head -n 1 "$TOP/debian/changelog" | grep -E "^$PROGRAM \(${version}[-+~)]"
}
