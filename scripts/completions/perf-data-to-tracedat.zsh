#compdef perf-data-to-tracedat
# SPDX-License-Identifier: MIT

# The space before _alternative keeps _arguments from adding options that it does not take.
_arguments -s -S \
	'*'{-i+,--input=}'[add a recording]:recording:_files' \
	'(-o --output)'{-o+,--output=}'[name the trace]:output:_files' \
	'(-f --force)'{-f,--force}'[replace an existing output]' \
	'(-q --quiet)'{-q,--quiet}'[print errors only]' \
	'(-j --jobs)'{-j+,--jobs=}'[limit the number of threads]:threads: ' \
	'--kallsyms=[take kernel symbols from here]:symbols: _alternative "words\:choice\:(auto none)" "files\:file\:_files"' \
	'--symfs=[take the recorded programs from here]:folder: _alternative "words\:choice\:(auto none)" "files\:folder\:_files -/"' \
	'--debuginfod[also ask the servers in DEBUGINFOD_URLS]' \
	'--source-lines[add inlined functions, files and lines]' \
	'*--waits=[report waits and their causes]:report:_files' \
	'--kernelshark[write each stack on one row, with short names]' \
	'--stack-rows[write each stack on one row, for KernelShark]' \
	'--no-switches[leave context-switch records out]' \
	'--no-stacks[leave callchains out]' \
	'--samples[also convert samples such as cycles, and counters]' \
	'--time=[keep this span of time]:START,STOP in seconds: ' \
	'(-C --cpu)'{-C+,--cpu=}'[keep these CPUs]:CPUs, such as 0,2-5: ' \
	'*'{-e+,--event=}'[keep these events, or with a leading ! drop them]:pattern: ' \
	'(-t --tid)'{-t+,--tid=}'[keep these threads, and their wake-ups]:thread ids: ' \
	'(-p --pid)'{-p+,--pid=}'[keep all threads of these processes]:process ids: ' \
	'--comm=[keep threads that had such a name]:pattern: ' \
	'--wall-clock[show wall time (needs perf record -k)]' \
	'--time-offset=[shift all times]:nanoseconds: ' \
	'--salvage[convert what precedes the damage]' \
	'--formats-from=[take event formats for a recording that has none]:source: _alternative "words\:choice\:(live)" "files\:file\:_files"' \
	'--allow-empty[accept a recording with no events]' \
	'--summary=[write a JSON summary]:summary file:_files' \
	'--strict[exit 3 if the trace is incomplete]' \
	'--format=[choose the output format]:format:(tracedat perfetto)' \
	'--compression=[compress the trace.dat]:algorithm:(none zstd zlib)' \
	'--file-version=[choose the version of the trace.dat]:version:(6 7)' \
	'--machine=[mark a Perfetto trace as coming from another machine]:ID[\:NAME]: ' \
	'(- :)'{-h,--help}'[print the help]' \
	'(- :)'{-V,--version}'[print the version]' \
	'*:recording or output:_files'
