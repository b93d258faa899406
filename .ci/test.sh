#!/usr/bin/env bash
# Runs every test that this machine can run, and names those that it cannot.
set -euo pipefail
cd "$(dirname "$0")/.."

notes=()
race=false cgo=0
if command -v "$(go env CC)" >/dev/null; then
  race=true cgo=1
elif [[ ${CI:-} == true ]]; then
  echo "The race detector needs a C compiler." >&2
  exit 1
else
  notes+=("The race detector was off, for want of a C compiler.")
fi

# test/internal/tools adds a line for each test that it skips: the program, then the package.
CKS_LEFT_OUT=$(mktemp)
export CKS_LEFT_OUT
trap 'rm -f "$CKS_LEFT_OUT"' EXIT

# Memory is cheaper than collecting it. And the race detector would sleep for a second at each exit.
export GOGC=400 GORACE="atexit_sleep_ms=0 ${GORACE:-}"

# Suites that run at once must not each write the binary.
if [[ -z ${CKS_AUTOSCALER:-} ]]; then
  export CKS_AUTOSCALER=$PWD/bin/test/cks-autoscaler
  CGO_ENABLED=$cgo go build -buildvcs=false -race=$race -o "$CKS_AUTOSCALER" ./cmd/cks-autoscaler
fi

# Go's test cache cannot see the scripts, charts and programs that tests run. Vet is part of lint.
run() { go test -count 1 -vet off -timeout 40m "$@"; }

# These check files, built programs or a pure search, so the race detector would only watch the tests.
unraced=(./test/release ./test/promises ./test/monitoring ./test/bench ./internal/heal)
# The detector makes bulk work ten times slower. These run whole without it, and with it
# on fewer histories, and without the largest replies and the longest spans of virtual time.
bulk=(./test/model ./test/provider ./provider/cloudstack ./internal/history)
largest='^Test(AnOversizedReply|AClusterOfTenThousand|ACrashAtAnyMoment|AHiddenRelease|ADeadWorkerIsKept|ARepairIsGivenUp|AJobThatNever|AFailureThatOnly|ABusyClusterKeeps'
largest+='|AWindowFindsIts|AStrayStaysWhile|NoWorkerIsDrainedForARelease|AVMThatAFailedJobLeft|WorkerHoursGoOn|RepairStopsWaiting)'
# These take longest and mostly wait, so they start first and the rest runs beside them.
waiting=(./test/e2e ./test/install ./test/doctor)

raced=$(go list "${waiting[@]}" ./... | grep -vxF "$(go list "${unraced[@]}")")
status=0
run -p 1 "${unraced[@]}" "${bulk[@]}" &
plain=$!
# shellcheck disable=SC2086 # Import paths have no spaces.
CGO_ENABLED=$cgo CKS_SEQUENCES=20 run -race=$race -p 4 -skip "$largest" $raced || status=$?
wait "$plain" || status=$?

if [[ -s $CKS_LEFT_OUT ]]; then
  notes+=("These tests were LEFT OUT; docs/development.md says how to get the programs:")
  notes+=("$(sort "$CKS_LEFT_OUT" | uniq -c | awk '{ printf "  %3d in %s, for want of %s\n", $1, $3, $2 }')")
fi
((${#notes[@]} == 0)) || printf '%s\n' "" "${notes[@]}"
exit "$status"
