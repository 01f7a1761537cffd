#!/usr/bin/env bash
# Unpacks a release archive away from the checkout, and uses it as the README says. Usage: try.sh ARCHIVE
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tar -xzf "${1:?the archive}" -C "$scratch" --strip-components 1
cd "$scratch"
mkdir home app
as_stranger() { env -i HOME="$scratch/home" PATH="$scratch/bin:/usr/bin:/bin" "$@"; }

shown=$(as_stranger examples/quickstart.sh)
echo "$shown"
[ "$(grep -c '^DENIED' <<<"$shown") $(grep -c '^allowed' <<<"$shown")" = "3 2" ]

cd app
as_stranger git init --quiet
as_stranger gatec init
as_stranger gatec install claude
as_stranger gatec doctor
as_stranger bash -c 'source ../completions/gatec.bash && complete -p gatec'
grep --quiet '^==== serde ' ../THIRD-PARTY-LICENSES
