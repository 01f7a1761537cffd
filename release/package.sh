#!/usr/bin/env bash
# Makes a release's files in the folder OUT.
#   package.sh OUT archive PROGRAMS   for this machine, from a folder with gatec and gatec-controller. Needs jq and GNU tar
#   package.sh OUT plugin             the npm package for DeepSeek Harness
#   package.sh OUT chart              the Helm chart
#   package.sh OUT checksums          SHA256SUMS, of all that is there
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:?the folder to write to}"
out=$(cd "$1" && pwd)
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$root/Cargo.toml")

# The licences of the crates that the programs are built from, which most of them ask us to pass on.
notices() {
  local crate licence folder file
  cargo metadata --locked --format-version 1 --manifest-path "$root/Cargo.toml" --filter-platform "$1" |
    jq -r '.packages[] | select(.source) | ["\(.name) \(.version)", .license, (.manifest_path | rtrimstr("/Cargo.toml"))] | @tsv' |
    while IFS=$'\t' read -r crate licence folder; do
      printf '\n==== %s (%s)\n\n' "$crate" "$licence"
      for file in "$folder"/{LICEN[CS]E,[Ll]icen[cs]e,COPYING,NOTICE}*; do
        if [ -f "$file" ]; then cat "$file"; fi
      done
    done
}

archive() {
  local target name shell
  target=$(rustc --print host-tuple)
  name=gatec-$version-$target
  stage=$(mktemp -d)
  trap 'rm -r "$stage"' EXIT
  mkdir -p "$stage/$name"/{bin,completions,examples}
  install "$1"/{gatec,gatec-controller} "$stage/$name/bin"
  for shell in bash:gatec.bash zsh:_gatec fish:gatec.fish; do
    "$1/gatec" completions "${shell%:*}" >"$stage/$name/completions/${shell#*:}"
  done
  cp -R "$root"/{README.md,CHANGELOG.md,LICENSE,docs,schema} "$stage/$name"
  cp -R "$root"/examples/{quickstart,quickstart.sh,company,kubernetes} "$stage/$name/examples"
  notices "$target" >"$stage/$name/THIRD-PARTY-LICENSES"
  "$(command -v gtar || echo tar)" -czf "$out/$name.tar.gz" --owner 0 --group 0 -C "$stage" "$name"
}

# The plugin and the chart state a version of their own, and the chart names its image by it.
expect() {
  [ -f "$out/$1" ] || { echo "package.sh: $1 was not made, so a version differs from Cargo.toml's" >&2 && exit 1; }
}

case ${2:-} in
archive) archive "${3:?the folder with the programs}" ;;
plugin)
  npm pack --silent --pack-destination "$out" "$root/plugins/dsh" >/dev/null
  expect "dsh-gatec-$version.tgz"
  ;;
chart)
  helm package --app-version "$version" --destination "$out" "$root/charts/gatec" >/dev/null
  expect "gatec-$version.tgz"
  ;;
checksums) (cd "$out" && shasum --algorithm 256 -- *.tar.gz *.tgz >SHA256SUMS) ;;
*) sed -n '2,6s/^# *//p' "$0" >&2 && exit 2 ;;
esac
