#!/bin/sh
# Keeps one line for each change in the site's state. Before the first, the site counts as up.
set -eu
log=$NEBO_DATA_DIR/changes
at=$(date -u +%Y-%m-%dT%H:%M:%SZ)
: >>"$log"

case "$*" in
'compare True' | 'compare False')
	if [ "$2" = True ]; then now=up; else now=down; fi
	was=$(tail -n 1 "$log" | cut -d ' ' -f 2)
	printf '{"was":"%s","now":"%s","at":"%s"}' "${was:-up}" "$now" "$at"
	;;
'record up' | 'record down') printf '%s %s\n' "$at" "$2" | tee -a "$log" ;;
history) cat "$log" ;;
*)
	echo 'usage: state.sh compare True|False | record up|down | history' >&2
	exit 1
	;;
esac
