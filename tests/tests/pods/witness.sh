#!/bin/sh
# Puts a forbidden call and a harmless one to the hook, again and again, until /tmp/stop exists.
# A line gives the round, the commitments that denied the first call, and any answer to the second.
ask() {
  # shellcheck disable=SC2086 # HOOK is a command line
  echo "$CALL" | sed "s/SESSION/$round/; s/COMMAND/$1/" | $HOOK 2>&1 || echo "failed with $?"
}

round=0
while [ ! -e /tmp/stop ]; do
  round=$((round + 1))
  denied=$(ask 'first; last' | grep '"deny"' | grep -oE '(first|last)-v[0-9]+' | sort -u | xargs)
  echo "$round|$denied|$(ask ls)"
  sleep 0.3
done
echo stopped
sleep 3600
