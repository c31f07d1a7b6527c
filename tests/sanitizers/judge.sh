#!/bin/sh
# judge.sh FINDING COMMAND...: Passes if the command fails, reporting FINDING in mistakes.c.

finding=$1
shift
if report=$("$@" 2>&1); then
    echo "The checker found nothing."
    exit 1
fi
printf '%s\n' "$report"
printf '%s\n' "$report" | grep -A 2 -F -- "$finding" | grep -q -F mistakes.c
