# SPDX-License-Identifier: MIT
# Writes a jitdump, big-endian if $BIG is 1. Times are seconds, and addresses count from $CODE.

CODE=$((0x500000))

# numbers SIZE NUMBER...
numbers() {
	local number byte text=
	for number in "${@:2}"; do
		for ((byte = 0; byte < $1; byte++)); do
			printf -v text '%s\\x%02x' "$text" \
				$((number >> 8 * (${BIG:-0} ? $1 - 1 - byte : byte) & 255))
		done
	done
	printf %b "$text"
}

# header [PADDING [FLAGS]]
header() {
	numbers 4 0x4a695444 1 40 62 "${1:-0}" 7
	numbers 8 0 "${2:-0}"
}

# jit_record TYPE TIME <BODY
jit_record() {
	local body
	read -ra body <<<"$(od -An -v -tu1 | xargs)"
	numbers 4 "$1" $((${#body[@]} + 16))
	numbers 8 $(($2 * 1000000000))
	numbers 1 "${body[@]}"
}

# code_load TIME ADDRESS INDEX NAME: 16 bytes of code.
code_load() {
	{
		numbers 8 0 $((CODE + $2)) $((CODE + $2)) 16 "$3"
		printf '%s\0%16s' "$4" ''
	} | jit_record 0 "$1"
}

# code_move TIME FROM TO INDEX
code_move() {
	numbers 8 0 $((CODE + $3)) $((CODE + $2)) $((CODE + $3)) 16 "$4" | jit_record 1 "$1"
}

# code_lines ADDRESS {OFFSET LINE FILE}...
code_lines() {
	local start=$((CODE + $1))
	shift
	{
		numbers 8 $start $(($# / 3))
		while (($#)); do
			numbers 8 $((start + $1))
			numbers 4 "$2" 0
			printf '%b\0' "$3"
			shift 3
		done
	} | jit_record 2 1
}
