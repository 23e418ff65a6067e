#!/bin/sh
# Date arithmetic in plain sh, since GNU's date and BSD's share no way to do it.
set -eu

fail() {
	printf '%s\n' "$1" >&2
	exit 1
}

# Days are numbered from 1 March of the year 0, which puts each leap day at the end of a year.
date_of() {
	century=$(((4 * $1 + 3) / 146097))
	rest=$(($1 - 146097 * century / 4))
	year=$(((4 * rest + 3) / 1461))
	rest=$((rest - 1461 * year / 4))
	month=$(((5 * rest + 2) / 153))
	printf '%04d-%02d-%02d' $((100 * century + year + month / 10)) $(((month + 2) % 12 + 1)) $((rest - (153 * month + 2) / 5 + 1))
}

number_of() {
	case $1 in
	today) set -- "$(date -u +%Y-%m-%d)" ;;
	[1-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]) ;;
	*) fail "\"$1\" is not a date such as 2027-01-31" ;;
	esac
	month=${1#*-} day=${1##*-}
	month=${month%-*}
	month=$(((${month#0} + 9) % 12))
	year=$((${1%%-*} - month / 10))
	number=$((365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + ${day#0} - 1))
	[ "$(date_of "$number")" = "$1" ] || fail "there is no day $1"
	printf '%s' "$number"
}

case $#:${1-} in
2:since)
	from=$(number_of "$2")
	printf '%s' $(($(number_of today) - from))
	;;
3:after | 3:before)
	from=$(number_of "$2")
	case $3 in
	'' | *[!0-9]* | 0?* | ??????*) fail "\"$3\" is not a number of days from 0 to 99999" ;;
	esac
	if [ "$1" = after ]; then date_of $((from + $3)); else date_of $((from - $3)); fi
	;;
*) fail 'usage: days.sh after DATE N | before DATE N | since DATE' ;;
esac
