#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# scripts/check-includes, on small trees that keep or break its rules.

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir src include
}

# includes FILE HEADER...
includes() {
	mkdir -p "${1%/*}"
	printf '#include "%s"\n' "${@:2}" >>"$1"
}

# finds LINE...: those, and nothing else.
finds() {
	run "$BATS_TEST_DIRNAME/../../scripts/check-includes"
	diff <(printf '%s\n' "$@") - <<<"$output" && [ "$status" -eq $(($# > 0)) ]
}

@test "a new writer needs no row, and all above base/ may use threads/" {
	includes src/new/writer.c new/writer.h trace/a.h threads/a.h symbols/a.h base/a.h
	includes src/symbols/a.c symbols/a.h threads/a.h
	includes src/threads/a.c base/a.h
	includes src/convert/a.c new/writer.h perf/a.h
	includes src/cli/a.c new/writer.h convert/a.h
	finds
}

@test "a folder may use neither one above it nor one beside it" {
	includes src/base/a.c threads/b.h
	includes src/new/a.c perf/b.h perfetto/b.h
	includes src/perf/a.c new/b.h
	includes src/threads/a.c symbols/b.h
	finds 'src/base/a.c:1: base/ may not use threads/' \
		'src/new/a.c:1: new/ may not use perf/' \
		'src/new/a.c:2: new/ may not use perfetto/' \
		'src/perf/a.c:1: perf/ may not use new/' \
		'src/threads/a.c:1: threads/ may not use symbols/'
}

@test "a header is named in quotes, with its folder" {
	includes src/base/a.c b.h
	printf '#include <%s>\n' base/b.h sys/stat.h >>src/base/a.c
	finds 'src/base/a.c:1: name the header as "folder/file.h"' \
		'src/base/a.c:2: name the header as "folder/file.h"'
}

@test "each circle is shown, whether it goes through sources or headers" {
	includes src/base/a.c base/a.h base/b.h
	includes src/base/b.c base/b.h base/a.h
	includes src/perf/x.c perf/file/y.h
	includes include/perf/file/y.h perf/z.h
	includes src/perf/z.c perf/x.h
	finds 'src/perf/x.c:1: a circle: perf/file/y -> perf/z -> perf/x -> perf/file/y' \
		'src/base/b.c:2: a circle: base/a -> base/b -> base/a'
}
