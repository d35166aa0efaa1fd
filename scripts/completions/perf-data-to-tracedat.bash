# SPDX-License-Identifier: MIT
# bash completion for perf-data-to-tracedat(1)

_perf_data_to_tracedat() {
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local words='' takes_files=false

	# bash makes three words of --option=value.
	if [[ $current == = ]]; then
		current=
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi

	case $previous in
	--compression) words='none zstd zlib' ;;
	--file-version) words='6 7' ;;
	--format) words='tracedat perfetto' ;;
	--formats-from) words=live takes_files=true ;;
	--kallsyms | --symfs) words='auto none' takes_files=true ;;
	-i | --input | -o | --output | --summary | --waits) takes_files=true ;;
	-C | --cpu | -e | --event | -j | --jobs | -p | --pid | -t | --tid) ;;
	--comm | --machine | --time | --time-offset) ;;
	*)
		if [[ $current == -* ]]; then
			words='--allow-empty --comm --compression --cpu --debuginfod --event
				--file-version --force --format --formats-from --help --input
				--jobs --kallsyms --kernelshark --machine --no-stacks --no-switches
				--output --pid --quiet --salvage --samples --source-lines
				--stack-rows --strict --summary --symfs --tid --time --time-offset
				--version --waits --wall-clock'
		else
			takes_files=true
		fi
		;;
	esac

	mapfile -t COMPREPLY < <(
		compgen -W "$words" -- "$current"
		! $takes_files || compgen -f -- "$current"
	)
}

complete -o filenames -F _perf_data_to_tracedat perf-data-to-tracedat
