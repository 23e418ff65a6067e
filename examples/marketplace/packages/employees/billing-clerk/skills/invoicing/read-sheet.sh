#!/bin/sh
# Prints an invoice sheet as a JSON list, or fails at its first bad line.
set -eu
export LC_ALL=C
sheet=$1 line=0 list=

fail() {
	printf '%s, line %s: %s\n' "${sheet##*/}" "$line" "$1" >&2
	exit 1
}

# expect TEXT PATTERN PROBLEM
expect() {
	printf '%s\n' "$1" | grep -Eqx "$2" || fail "$3"
}

# A spreadsheet may add a byte order mark and carriage returns.
text=$(sed "1s/^$(printf '\357\273\277')//" <"$sheet")
text=$(printf '%s' "$text" | tr -d '\r')

# The customer comes last, so that a comma in its name needs no parsing.
while IFS=, read -r number amount due email customer; do
	line=$((line + 1))
	if [ "$line" = 1 ]; then
		[ "$number,$amount,$due,$email,$customer" = number,amount,due,email,customer ] || fail 'the columns must be number,amount,due,email,customer'
		continue
	fi
	[ -n "$number$amount$due$email$customer" ] || continue
	expect "$number" '[A-Za-z0-9][A-Za-z0-9/._-]*' 'the number may have only letters, digits and / . _ -'
	expect "$amount" '[0-9]{1,10}(\.[0-9]{1,2})?' 'the amount must be like 1250.00'
	expect "$amount" '.*[1-9].*' 'the amount must be more than zero'
	expect "$due" '[0-9]{4}-[0-9]{2}-[0-9]{2}' 'the due date must be like 2027-02-15'
	expect "$email" '[A-Za-z0-9._+-]+@[A-Za-z0-9.-]+' 'the email must be one address'
	expect "$customer" '[^",[:cntrl:]]+|"([^"[:cntrl:]]|"")+"' 'the customer must be one name, in quotes if it has a comma'
	case $amount in
	*.??) ;;
	*.?) amount=${amount}0 ;;
	*) amount=$amount.00 ;;
	esac
	cents=$(printf '%s\n' "$amount" | sed 's/\.//; s/^0*//')
	customer=$(printf '%s\n' "$customer" | sed 's/^"\(.*\)"$/\1/; s/\\/\\\\/g; s/""/\\"/g')
	list=$list${list:+,}$(printf '{"number":"%s","amountCents":%s,"due":"%s","email":"%s","customer":"%s"}' "$number" "$cents" "$due" "$email" "$customer")
done <<END
$text
END
printf '[%s]' "$list"
