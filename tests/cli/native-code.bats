#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# PLT stubs, inlining and split DWARF, in programs that are built here and never run.

load helpers

ARM64=$FIXTURES/programs/arm64-6.12/root

# record_at ROOT PROGRAM <ADDRESSES: a sample at each, in hexadecimal as the file has them.
record_at() {
	local offset address size page
	read -r offset address size < <(readelf -lW "$1$2" | awk '/LOAD.* R E / { print $2, $3, $5 }')
	page=$((address & -4096))
	{
		echo "mmap2 tid=7 start=$((0x10000000 + page)) offset=$((offset & -4096)) name=$2" \
			"length=$(((address + size + 4095 & -4096) - page))"
		while read -r address _; do
			echo "sample tick time=1.0 tid=7 stack=-512,$((0x10000000 + 0x$address))"
		done
	} | TICK=with=callchain record
}

user_rows() {
	report | sed -n 's/.* user_stack: //p'
}

# build_calls FLAG...: root/app calls tiny(), ns::big(), and taken(), whose address it takes.
build_calls() {
	[[ $(uname -m) == x86_64 ]] || skip 'the compiler is not for x86-64'
	mkdir -p root
	cat >app.cc <<-'EOF'
		extern "C" void tiny(), taken(void (*)());
		namespace ns { void big(int); }
		int main() { tiny(); ns::big(1); taken((void (*)())taken); }
	EOF
	g++ -shared -x c++ - -o libtiny.so <<-'EOF'
		extern "C" { void tiny() {} void taken() {} }
		namespace ns { void big(int) {} }
	EOF
	g++ -O1 -fPIE -pie app.cc libtiny.so -o root/app "$@"
}

# Each stub that objdump names is sampled at its first byte and its sixth.
has_objdumps_stubs() {
	reader objdump -dC root/app | sed -nE 's/^(\w+) <([^(]*)(\(.*\))?@plt>:$/\1 \2@plt/p' >stubs
	holds stubs ' tiny@plt' ' ns::big@plt' ' taken@plt'
	while read -r address name; do
		printf '%x %s\n' $((0x$address)) "$name" $((0x$address + 5)) "$name"
	done <stubs >places
	[[ ! ${1:-} ]] || "$@"
	record_at root /app <places
	converts --symfs root --stack-rows in.data
	same_lines <(cut -d ' ' -f 2 places) <(user_rows)
}

@test "x86-64's stubs are named: lazy, bound at once, in .plt.got, and with IBT" {
	for flags in -Wl,-z,lazy -Wl,-z,now '-fcf-protection -Wl,-z,ibtplt'; do
		# shellcheck disable=SC2086
		build_calls $flags
		has_objdumps_stubs
	done
	readelf -SW root/app >sections
	holds sections '\.plt\.got' '\.plt\.sec'
}

split_off_symbols() {
	objcopy --only-keep-debug root/app root/app.debug
	objcopy --strip-all --add-gnu-debuglink=root/app.debug root/app
}

@test "a stripped program has its stubs, with its debug file and without" {
	build_calls
	has_objdumps_stubs split_off_symbols
	summary_has '.files[0].source == "debug-file"'
	rm root/app.debug
	has_objdumps_stubs
	summary_has '.files[0].source == "file"'
}

@test "the stub of an IFUNC is named after that, not after its resolver" {
	[[ $(uname -m) == x86_64 ]] || skip 'the compiler is not for x86-64'
	mkdir root
	cc -x c - -o root/app <<-'EOF'
		static void plain(void) {}
		void *pick(void) { return plain; }
		static void chosen(void) __attribute__((ifunc("pick")));
		int main(void) { chosen(); }
	EOF
	reader objdump -d root/app | grep '^\w* <\*ABS\*.*@plt>:' | record_at root /app
	split_off_symbols
	converts --symfs root --stack-rows in.data
	equal "$(user_rows)" chosen@plt
}

# The addresses are those of `llvm-objdump -d`.
@test "arm64's stubs are named, also with BTI and pointer authentication, but not their header" {
	printf '%s\n' a14 a30 a3c a40 | record_at "$ARM64" /opt/demo/convoy
	converts --symfs "$ARM64" --stack-rows in.data
	equal "$(user_rows | xargs)" 'convoy+0xa14 _exit@plt _exit@plt raise@plt'
	printf '%s\n' 2104e0 2104f4 2104f8 210508 | record_at "$ARM64" /opt/demo/guarded
	converts --symfs "$ARM64" --stack-rows in.data
	equal "$(user_rows | xargs)" 'taken@plt taken@plt called@plt called@plt'
}

# build_inlined PROGRAM FLAG...: of two units, with inlined code in several pieces and in cold parts.
build_inlined() {
	cat >one.cc <<-'EOF'
		volatile int v;
		[[gnu::cold, gnu::noinline]] void rare(int n) { v = n; }
		void second(int);
		[[gnu::always_inline]] inline void inner(int n) { if (v == n) rare(n); v += n; }
		[[gnu::always_inline]] inline void middle(int n) { while (v < n) inner(n * 3); }
		int main(int n, char **) { middle(n); second(n); inner(7); }
	EOF
	sed '1s/^/extern /; 2s/ {.*/;/; s/inner/other/g; s/middle/between/g' one.cc |
		sed 's/int main(int n, char \*\*)/void second(int n)/; s/ second(n);//' >two.cc
	mkdir -p "${1%/*}"
	g++ -O2 -g "${@:2}" -c one.cc two.cc
	g++ one.o two.o -o "$1"
}

record_every_instruction() {
	reader objdump -d -j .text "$1$2" | sed -nE 's/^ +(\w+):\t.*/\1/p' | record_at "$@"
}

@test "split DWARF gives the inlined functions and lines that plain DWARF gives" {
	for flags in -gdwarf-{4,5}{,' -ffunction-sections'}; do
		# shellcheck disable=SC2086
		build_inlined plain/app $flags
		record_every_instruction plain /app
		converts --symfs plain --source-lines --stack-rows in.data
		user_rows >expected
		holds expected '^inner at one.cc:4 <- middle at one.cc:5 <- main at one.cc:6$' \
			'^other at two.cc:4 <- between at two.cc:5 <- second at two.cc:6$'
		# shellcheck disable=SC2086
		build_inlined split/app $flags -gsplit-dwarf
		install -Dt "split$PWD" ./*.dwo
		converts --symfs split --source-lines --stack-rows in.data
		same_lines expected <(user_rows)
		does_not_warn no-dwo
	done
}

@test "a .dwo file that is missing, a FIFO or of another build costs its unit's lines, and is told" {
	build_inlined root/bin/app -gsplit-dwarf
	record_every_instruction root /bin/app
	cp two.dwo root/bin
	for spoil in true 'mkfifo root/bin/one.dwo' 'cp two.dwo root/bin/one.dwo'; do
		rm -f root/bin/one.dwo && $spoil
		converts --symfs root --source-lines --stack-rows in.data
		warns no-dwo 'one.dwo is missing .* beside /bin/app'
		user_rows >rows
		holds rows '^main$' '^other at two.cc:4 '
		lacks rows 'one\.cc'
	done
	cp one.dwo root/bin
	converts --symfs root --source-lines --stack-rows in.data
	holds <(user_rows) '^inner at one.cc:4 '
	does_not_warn no-dwo
}

@test "clang's split DWARF is read, also from a file that holds more" {
	[[ $(uname -m) == x86_64 ]] || skip 'objdump is not for x86-64'
	mkdir root
	for version in 4 5; do
		cp "$FIXTURES/programs/derived/root/opt/demo/convoy-split-$version" root/program
		record_every_instruction root /program
		converts --symfs root --source-lines --stack-rows in.data
		holds <(user_rows) '^write_row at <stdin>:40 <- update_table at <stdin>:45$'
	done
}

@test "--kernelshark tells the README's two sleeps and its lock apart, though all are inlined" {
	[[ $(uname -m) == x86_64 ]] || skip 'the compiler is not for x86-64'
	mkdir root
	g++ -O2 -g -finline-limit=10000 -fPIE -pie -pthread "$ROOT/docs/server.cc" -o root/app
	reader objdump -d root/app | sed -nE 's/^ +(\w+):.*call.*<(nanosleep|pthread_mutex_lock)@plt>/\1/p' |
		record_at root /app
	converts --symfs root --kernelshark in.data
	user_rows >rows
	holds rows '^std::this_thread::sleep_for<> <- await_request <- worker$' \
		'^std::this_thread::sleep_for<> <- Table::flush_log <- Table::update <- serve_request <- worker$' \
		'^std::lock_guard<>::lock_guard <- Table::update <- serve_request <- worker$'
}
