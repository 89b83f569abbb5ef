# shellcheck shell=bash
# Sourced, after build.sh, by the commands that count results. Each result is a line of the file
# ZESCALE_RESULTS. The outermost command makes that file, and sums it up however it ends.

summarise() {
  local status=$? outcome
  local -A count
  if ((status != 0)) && ! grep -q '^failed' "$ZESCALE_RESULTS"; then
    record failed "$0 stopped with status $status"
  fi
  echo
  for outcome in passed skipped failed; do
    count[$outcome]=$(grep -c "^$outcome" "$ZESCALE_RESULTS") || true
    [[ $outcome == passed ]] || sed -n "s/^$outcome /${outcome^^}: /p" "$ZESCALE_RESULTS"
  done
  rm -f "$ZESCALE_RESULTS"
  ((count[skipped] == 0)) || echo "${count[skipped]} skipped"
  echo "${count[passed]} passed, ${count[failed]} failed"
  exit $((count[failed] > 0))
}

if [[ -z ${ZESCALE_RESULTS:-} ]]; then
  ZESCALE_RESULTS=$(mktemp)
  export ZESCALE_RESULTS
  trap summarise EXIT
  trap 'exit 130' INT
  trap 'exit 143' TERM
fi

# record passed|failed|skipped NAME
record() {
  echo "$1 $2" >>"$ZESCALE_RESULTS"
}

# require NAME COMMAND...
# A step that others rest on: it counts only if it fails.
require() {
  local name=$1
  shift
  "$@" || { record failed "$name" && return 1; }
}

# step NAME COMMAND...
step() {
  echo "== $1"
  require "$@" && record passed "$1"
}

# run_tests FOLDER [MESON-TEST-OPTION...]
# Builds what these tests need, runs them, and records each of their cases.
run_tests() {
  local folder=$1 status=0 cases
  local log=$folder/meson-logs/testlog.json
  shift
  rm -f "$log"
  env -u ZESCALE_RESULTS meson test -C "$folder" --print-errorlogs "$@" || status=$?
  cases=$([[ -f $log ]] && python3 "$(dirname -- "${BASH_SOURCE[0]}")/tally.py" "$log") || cases=
  if [[ -z $cases ]]; then
    record failed "no test ran in $folder $*"
    return 1
  fi
  echo "$cases" >>"$ZESCALE_RESULTS"
  ((status == 0)) || grep -q '^failed' <<<"$cases" || record failed "meson test in $folder $*"
  return "$status"
}
