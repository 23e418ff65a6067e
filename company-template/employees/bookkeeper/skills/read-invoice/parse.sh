#!/bin/sh
# parse.sh FILE CURRENCY prints a plain-text invoice as JSON. It needs each of these lines once:
#
#   Vendor: Acme Paper
#   Number: A-1001
#   Total: 1,042.05 USD
#
# The currency may be left out. For any other file it prints only the path, and guesses nothing.
set -eu
export LC_ALL=C
file=$1 currency=$2
text=$(tr -d '\000-\011\013-\037' <"$file")

# field NAME prints the value of the line NAME, if there is exactly one.
field() {
	values=$(printf '%s\n' "$text" | sed -n "s/ *\$//; s/^$1: */=/p")
	[ "$(printf '%s\n' "$values" | wc -l)" -ne 1 ] || printf '%s' "${values#=}"
}

quote() { printf '"%s"' "$(printf '%s' "$1" | tr '\000-\037' '?' | sed 's/[\\"]/\\&/g')"; }

vendor=$(field Vendor) number=$(field Number) total=$(field Total)
cents=$(printf '%s\n' "${total% "$currency"}" | sed -En '/^([0-9]{1,10}|[0-9]{1,3}(,[0-9]{3}){1,2})\.[0-9]{2}$/{s/[,.]//g; s/^0+//; p;}')

if [ -n "$vendor" ] && [ -n "$number" ] && [ -n "$cents" ]; then
	printf '{"vendor":%s,"number":%s,"amountCents":%s}\n' "$(quote "$vendor")" "$(quote "$number")" "$cents"
else
	# A coworker may not name a path in this workspace, so one that is there goes on as a relative one.
	printf '{"path":%s}\n' "$(quote "${file#"$PWD"/}")"
fi
