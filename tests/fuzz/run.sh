#!/bin/sh
# run.sh FOLDER SECONDS [TARGET...]: runs the fuzzer that was built in FOLDER on each target in
# turn, by default on all. FOLDER keeps the inputs found so far, each target's log and what failed.
set -eu

folder=$1
seconds=$2
shift 2
fixtures=tests/fixtures/logs

mkdir -p "$folder/corpus/packed" "$folder/corpus/wire" "$folder/findings"
all=$(find "$fixtures" -type f -exec "$folder/prepare" "$folder/corpus" {} +)
status=0
targets=${*:-$all}
for target in $targets; do
	if ! echo "$all" | grep -qxF -- "$target"; then
		echo "No target is named '$target'; choose from: $(echo "$all" | xargs)" >&2
		exit 2
	fi
	case $target in
	packed | wire) seeds= ;;
	rules) seeds=tests/fixtures/rules ;;
	detect | redact) seeds=$fixtures ;;
	*) seeds=$fixtures/$target ;;
	esac
	log=$folder/$target.log
	mkdir -p "$folder/corpus/$target"
	if FUZZ_TARGET=$target UBSAN_OPTIONS=print_stacktrace=1 "$folder/fuzzer" \
		-max_total_time="$seconds" -max_len=16384 -timeout=20 \
		-artifact_prefix="$folder/findings/$target-" \
		"$folder/corpus/$target" ${seeds:+"$seeds"} >"$log" 2>&1; then
		echo "$target: $(tail -n 1 "$log")"
	else
		echo "$target: FAILED"
		grep -v '^#[0-9]' "$log" | tail -n 60
		status=1
	fi
done
exit $status
