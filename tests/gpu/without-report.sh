#!/usr/bin/env bash
# without-report.sh PATTERN COMMAND...
# For checkers that print their findings and exit with 0: fails if standard error matches PATTERN.
set -uo pipefail

pattern=$1
shift
{ said=$("$@" 2>&1 >&3); } 3>&1
status=$?
[[ -z $said ]] || echo "$said" >&2
! grep -q -e "$pattern" <<<"$said" || exit 1
exit "$status"
