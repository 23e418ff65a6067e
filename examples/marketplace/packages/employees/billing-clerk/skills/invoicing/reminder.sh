#!/bin/sh
# reminder.sh NUMBER CENTS CURRENCY DUE prints a reminder. No model words it, so its figures are the ledger's.
set -eu
owed=$(printf '%d.%02d' $(($2 / 100)) $(($2 % 100)))
cat <<END
Hello,

Invoice $1 was due on $4, and our books show $owed $3 still open.

If you have paid in the last few days, thank you, and please ignore this. If something is wrong with the invoice, reply
and tell us. Otherwise, when can we expect the payment?
END
