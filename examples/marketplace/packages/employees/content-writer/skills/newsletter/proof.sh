#!/bin/sh
# proof.sh MOST_WORDS measures the draft on its input, since a model can't count words.
set -eu
draft=$(cat)
printf 'It has %d words, and may have %s.\n' $(($(printf '%s\n' "$draft" | wc -w))) "$1"
while read -r phrase; do
	if [ -n "$phrase" ] && printf '%s\n' "$draft" | grep -Fiq -e "$phrase"; then
		printf 'Say it without "%s".\n' "$phrase"
	fi
done <"${0%/*}/tired-words.txt"
