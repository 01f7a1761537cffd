# Programs that print, filter and compare text.

cat:
  aliases: [gcat]
  syntax: gnu
  flags:
    [-A --show-all, -b --number-nonblank, -e, -E --show-ends, -n --number, -s --squeeze-blank, -t, -T --show-tabs, -u,
     -v --show-nonprinting]
  operands: [read...]
  prints: input
  cases:
    - {with: [-n -b -A -E -T -v -e -t], prints: edited}

pv:
  flags: [-p --progress, -t --timer, -e --eta, -r --rate, -b --bytes, -n --numeric, -q --quiet, -l --line-mode, -f --force]
  options:
    {-P --pidfile: write, -s --size: text, -L --rate-limit: text, -i --interval: text, -N --name: text,
     -F --format: text, -w --width: text, -B --buffer-size: text}
  operands: [read...]
  prints: input

tac:
  syntax: gnu
  flags: [-b --before, -r --regex]
  options: {-s --separator: text}
  operands: [read...]
  prints: lines

head:
  also: [ghead]
  syntax: gnu
  flags: [-q --quiet --silent, -v --verbose, -z --zero-terminated]
  options: {-c --bytes: text, -n --lines: text}
  operands: [read...]
  prints: lines
  cases:
    - {with: [-c -v], prints: edited}

tail:
  aliases: [gtail]
  syntax: gnu
  flags: [-F, -q --quiet --silent, --retry, -v --verbose, -z --zero-terminated, -f]
  options:
    {-c --bytes: text, -n --lines: text, --max-unchanged-stats: text, --pid: text, -s --sleep-interval: text,
     --follow: text?}
  operands: [read...]
  prints: lines
  cases:
    - {with: [-c -v], prints: edited}

sort:
  syntax: gnu
  flags:
    [-b --ignore-leading-blanks, -d --dictionary-order, -f --ignore-case, -g --general-numeric-sort,
     -i --ignore-nonprinting, -M --month-sort, -h --human-numeric-sort, -n --numeric-sort, -R --random-sort,
     -r --reverse, -V --version-sort, --debug, -m --merge, -s --stable, -u --unique, -z --zero-terminated, -c, -C]
  options:
    {--random-source: read, --files0-from: read, -o --output: write, --sort: text, --batch-size: text,
     --compress-program: text, -k --key: text, -S --buffer-size: text, -t --field-separator: text,
     -T --temporary-directory: text, --parallel: text, --check: text?}
  operands: [read...]
  prints: lines

uniq:
  syntax: gnu
  flags: [-c --count, -d --repeated, -D, -i --ignore-case, -u --unique, -z --zero-terminated]
  options:
    {--all-repeated: text?, -f --skip-fields: text, --group: text?, -s --skip-chars: text, -w --check-chars: text}
  operands: [read?, write?]
  prints: lines
  cases:
    - {with: [-c], prints: anything}

shuf:
  syntax: gnu
  flags: [-e --echo, -r --repeat, -z --zero-terminated]
  options: {-o --output: write, --random-source: read, -i --input-range: text, -n --head-count: text}
  operands: [read?]
  prints: lines
  cases:
    - {with: [-e], operands: [text...], prints: anything}
    - {with: [-i], prints: number}

wc:
  syntax: gnu
  flags: [-c --bytes, -m --chars, -l --lines, -L --max-line-length, -w --words]
  options: {--files0-from: read}
  operands: [read...]
  prints: number

cut:
  syntax: gnu
  flags: [-n, --complement, -s --only-delimited, -z --zero-terminated]
  options: {-b --bytes: text, -c --characters: text, -d --delimiter: text, -f --fields: text, --output-delimiter: text}
  operands: [read...]
  prints: edited

paste:
  syntax: gnu
  flags: [-s --serial, -z --zero-terminated]
  options: {-d --delimiters: text}
  operands: [read...]
  prints: edited

nl:
  syntax: gnu
  flags: [-p --no-renumber]
  options:
    {-b --body-numbering: text, -d --section-delimiter: text, -f --footer-numbering: text, -h --header-numbering: text,
     -i --line-increment: text, -l --join-blank-lines: text, -n --number-format: text, -s --number-separator: text,
     -v --starting-line-number: text, -w --number-width: text}
  operands: [read...]
  prints: edited

fold: {syntax: gnu, flags: [-b --bytes, -s --spaces], options: {-w --width: text}, operands: [read...], prints: edited}

fmt:
  syntax: gnu
  flags: [-c --crown-margin, -s --split-only, -t --tagged-paragraph, -u --uniform-spacing]
  options: {-p --prefix: text, -w --width: text, -g --goal: text}
  operands: [read...]

expand: {syntax: gnu, flags: [-i --initial], options: {-t --tabs: text}, operands: [read...]}
unexpand: {syntax: gnu, flags: [-a --all, --first-only], options: {-t --tabs: text}, operands: [read...]}
rev: {syntax: gnu, operands: [read...]}

column:
  syntax: gnu
  flags: [-t --table, -d --table-noheadings, -e --table-header-repeat, -L --keep-empty-lines, -J --json, -x --fillrows]
  options:
    {-n --table-name: text, -O --table-order: text, -N --table-columns: text, -l --table-columns-limit: text,
     -E --table-noextreme: text, -H --table-hide: text, -R --table-right: text, -T --table-truncate: text,
     -W --table-wrap: text, -r --tree: text, -i --tree-id: text, -p --tree-parent: text, -c --output-width: text,
     -o --output-separator: text, -s --separator: text}
  operands: [read...]
  prints: edited

tsort: {syntax: gnu, operands: [read...]}

ptx:
  syntax: gnu
  flags:
    [-A --auto-reference, -G --traditional, -R --right-side-refs, -f --ignore-case, -r --references, -t --typeset-mode]
  options:
    {-F --flag-truncation: text, -O --format: text, -S --sentence-regexp: text, -W --word-regexp: text,
     -b --break-file: text, -g --gap-size: text, -i --ignore-file: text, -o --only-file: text, -w --width: text}
  operands: [read...]

pr:
  syntax: gnu
  flags: [-t --omit-header, -m --merge, -d --double-space]
  options:
    {-D --date-format: text, -N --first-line-number: text, -W --page-width: text, -h --header: text, -l --length: text,
     -w --width: text, -o --indent: text, --columns: text, --pages: text, -n --number-lines: text?,
     -s --separator: text?}
  operands: [read...]

comm:
  syntax: gnu
  flags: ["-1", "-2", "-3", --check-order, --nocheck-order, --total, -z --zero-terminated]
  options: {--output-delimiter: text}
  operands: [read, read]
  prints: lines

join:
  syntax: gnu
  flags: [-i --ignore-case, --check-order, --nocheck-order, --header, -z --zero-terminated]
  options: {-a: text, -e: text, -j: text, -o: text, -t: text, -v: text, "-1": text, "-2": text}
  operands: [read, read]

tr: {syntax: gnu, flags: [-c -C --complement, -d --delete, -s --squeeze-repeats, -t --truncate-set1], prints: edited}

numfmt:
  syntax: gnu
  flags: [--debug, --grouping, -z --zero-terminated]
  options:
    {-d --delimiter: text, --field: text, --format: text, --from: text, --from-unit: text, --header: text?,
     --invalid: text, --padding: text, --round: text, --suffix: text, --to: text, --to-unit: text}

look:
  syntax: gnu
  flags: [-a --alternative, -d --alphanum, -f --ignore-case]
  options: {-t --terminate: text}
  operands: [text, read?]

iconv:
  syntax: gnu
  flags: [-l --list, -c, -s --silent, --verbose]
  options: {-o --output: write, -f --from-code: text, -t --to-code: text}
  operands: [read...]

envsubst: {flags: [-v --variables], prints: edited}

base64:
  also: [base32]
  syntax: gnu
  flags: [-d --decode, -i --ignore-garbage, -D]
  options: {-o --output: write, -w --wrap: text}
  operands: [read...]

basenc:
  syntax: gnu
  flags:
    [--base64, --base64url, --base32, --base32hex, --base16, --base2msbf, --base2lsbf, -d --decode, -i --ignore-garbage,
     --z85]
  options: {-w --wrap: text}
  operands: [read?]

md5sum:
  also: [sha1sum, sha224sum, sha256sum, sha384sum, sha512sum]
  syntax: gnu
  flags:
    [-b --binary, -c --check, --tag, -t --text, -z --zero, --ignore-missing, --quiet, --status, --strict, -w --warn]
  operands: [read...]

b2sum:
  syntax: gnu
  flags:
    [-b --binary, -c --check, --tag, -t --text, -z --zero, --ignore-missing, --quiet, --status, --strict, -w --warn]
  options: {-l --length: text}
  operands: [read...]

cksum:
  syntax: gnu
  flags: [-c --check, --tag, --untagged, -z --zero, --ignore-missing, --quiet, --status, --strict, -w --warn, --debug]
  options: {-a --algorithm: text, -l --length: text}
  operands: [read...]

sum: {syntax: gnu, flags: [-r, -s --sysv], operands: [read...]}

shasum:
  flags: [-b --binary, -c --check, -t --text, -s --status, -q --quiet, --tag]
  options: {-a --algorithm: text}
  operands: [read...]

md5: {flags: [-q, -r], options: {-s: text}, operands: [read...]}

od:
  syntax: gnu
  flags: [-v --output-duplicates, --traditional, -a, -b, -c, -d, -f, -i, -l, -o, -s, -x]
  options:
    {-A --address-radix: text, --endian: text, -j --skip-bytes: text, -N --read-bytes: text, -S --strings: text,
     -t --format: text, -w --width: text?}
  operands: [read...]

hexdump:
  also: [hd]
  syntax: gnu
  flags:
    [-b --one-byte-octal, -c --one-byte-char, -C --canonical, -d --two-bytes-decimal, -o --two-bytes-octal,
     -x --two-bytes-hex, -v --no-squeezing]
  options: {-f --format-file: read, -L --color: text?, -e --format: text, -n --length: text, -s --skip: text}
  operands: [read...]

xxd:
  syntax: go
  flags: [-a -autoskip, -b -bits, -C, -E, -e, -i -include, -p -ps -plain, -r -revert, -u, -d]
  options: {-c -cols: text, -g -groupsize: text, -l -len: text, -n -name: text, -o: text, -s -seek: text}
  operands: [read?, write?]

strings:
  syntax: gnu
  flags: [-a --all, -d --data, -f --print-file-name, -w --include-all-whitespace, -o]
  options:
    {-U --unicode: text, -n --bytes: text, -t --radix: text, -e --encoding: text, -T --target: text,
     -s --output-separator: text}
  operands: [read...]

readelf: {also: [nm, objdump, size, ldd], operands: [read...]}

diff:
  also: [colordiff]
  syntax: gnu
  flags:
    [--normal, -q --brief, -s --report-identical-files, -e --ed, -n --rcs, -y --side-by-side, --left-column,
     --suppress-common-lines, -p --show-c-function, -t --expand-tabs, -T --initial-tab, --suppress-blank-empty,
     -l --paginate, -r --recursive, --no-dereference, -N --new-file, --unidirectional-new-file, --ignore-file-name-case,
     --no-ignore-file-name-case, -i --ignore-case, -E --ignore-tab-expansion, -Z --ignore-trailing-space,
     -b --ignore-space-change, -w --ignore-all-space, -B --ignore-blank-lines, -a --text, --strip-trailing-cr,
     -d --minimal, --speed-large-files, -c, -u]
  options:
    {-x --exclude: exclude, -X --exclude-from: read, --from-file: read, --to-file: read, -W --width: text,
     -F --show-function-line: text, --label: text, --tabsize: text, -S --starting-file: text,
     -I --ignore-matching-lines: text, -D --ifdef: text, --line-format: text, --horizon-lines: text, --color: text?,
     --palette: text, -C: text, -U: text, --context: text?, --unified: text?}
  operands: [read...]
  cases:
    - {with: [-r], reach: tree}

diff3:
  syntax: gnu
  flags:
    [-A --show-all, -e --ed, -E --show-overlap, -3 --easy-only, -x --overlap-only, -X, -i, -m --merge, -a --text,
     --strip-trailing-cr, -T --initial-tab]
  options: {--diff-program: text, -L --label: text}
  operands: [read...]

sdiff:
  syntax: gnu
  flags:
    [-i --ignore-case, -E --ignore-tab-expansion, -Z --ignore-trailing-space, -b --ignore-space-change,
     -W --ignore-all-space, -B --ignore-blank-lines, --strip-trailing-cr, -a --text, -l --left-column,
     -s --suppress-common-lines, -t --expand-tabs, -d --minimal, -H --speed-large-files]
  options:
    {-o --output: write, -I --ignore-matching-lines: text, -w --width: text, --tabsize: text, --diff-program: text}
  operands: [read...]

cmp:
  syntax: gnu
  flags: [-b --print-bytes, -l --verbose, -s --quiet --silent]
  options: {-i --ignore-initial: text, -n --bytes: text}
  operands: [read, read?, text...]

patch:
  syntax: gnu
  flags:
    [-l --ignore-whitespace, -c --context, -e --ed, -n --normal, -u --unified, -N --forward, -R --reverse, --merge,
     -E --remove-empty-files, -Z --set-utc, -T --set-time, -b --backup, --backup-if-mismatch, --no-backup-if-mismatch,
     -t --batch, -f --force, -s --quiet --silent, --verbose, --dry-run, --posix, --binary]
  options:
    {-i --input: patch-file, -o --output: write, -r --reject-file: write, -d --directory: directory, -p --strip: text,
     -F --fuzz: text, -D --ifdef: text, --quoting-style: text, -V --version-control: text, -B --prefix: text,
     -Y --basename-prefix: text, -z --suffix: text, -g --get: text, --reject-format: text, --read-only: text}
  operands: [edit?, patch-file?]
  stdin: patch
  cases:
    - {with: [--dry-run], operands: [read...], options: {-i: read}, stdin: text}
    - {with: [-o], operands: [read...], options: {-i: read}, stdin: text}

apply_patch: {aliases: [applypatch], operands: [patch?], stdin: patch}

grep:
  also: [egrep, fgrep, ggrep, zgrep, zegrep, zfgrep, bzgrep, xzgrep, zstdgrep]
  syntax: gnu
  flags:
    [-E --extended-regexp, -F --fixed-strings, -G --basic-regexp, -P --perl-regexp, -i --ignore-case, --no-ignore-case,
     -w --word-regexp, -x --line-regexp, -z --null-data, -s --no-messages, -v --invert-match, -b --byte-offset,
     -n --line-number, --line-buffered, -H --with-filename, -h --no-filename, -o --only-matching, -q --quiet --silent,
     -a --text, -I, -r --recursive, -R --dereference-recursive, -L --files-without-match, -l --files-with-matches,
     -c --count, -T --initial-tab, -Z --null, --no-group-separator, -U --binary]
  options:
    {-f --file: read, --include: include, --exclude: exclude, --exclude-from: read, --exclude-dir: exclude,
     -e --regexp: unprinted, -m --max-count: text, --label: text, --binary-files: text, -d --directories: text,
     -D --devices: text, -B --before-context: text, -A --after-context: text, -C --context: text,
     --group-separator: text, --color: text?, --colour: text?}
  implies: {-R: [-r]}
  operands: [unprinted, read...]
  prints: lines
  cases:
    - {with: [-e -f], operands: [read...]}
    - {with: [-r -d], reach: tree, defaultOperand: .}
    - {with: [-o -n -b -H -r], prints: edited}
    - {with: [-c], prints: number}
    - {with: [-l -L], prints: files}

rgrep:
  options: {-f --file: read, -e --regexp: unprinted}
  operands: [unprinted, read...]
  defaultOperand: .
  reach: tree
  cases:
    - {with: [-e -f], operands: [read...]}

rg:
  flags:
    [--auto-hybrid-regex, --binary, --block-buffered, -b --byte-offset, -s --case-sensitive, --column, -c --count,
     --count-matches, --crlf, --debug, --files, -l --files-with-matches, --files-without-match, -F --fixed-strings,
     -L --follow, --glob-case-insensitive, --heading, -i --ignore-case, --ignore-file-case-insensitive, --include-zero,
     -v --invert-match, --json, --line-buffered, -n --line-number, -x --line-regexp, --max-columns-preview, --mmap,
     -U --multiline, --multiline-dotall, --no-config, -I --no-filename, --no-heading, --no-ignore, --no-ignore-dot,
     --no-ignore-exclude, --no-ignore-files, --no-ignore-global, --no-ignore-messages, --no-ignore-parent,
     --no-ignore-vcs, -N --no-line-number, --no-messages, --no-mmap, --no-pcre2-unicode, --no-require-git, --no-unicode,
     -0 --null, --null-data, --one-file-system, -o --only-matching, --passthru, -P --pcre2, --pcre2-version,
     -p --pretty, -q --quiet, -z --search-zip, -S --smart-case, --stats, -a --text, --trim, --type-list,
     -u --unrestricted, --vimgrep, -H --with-filename, -w --word-regexp, -. --hidden]
  options:
    {-f --file: read, -g --glob: glob, --iglob: glob, --ignore-file: read, --pre: shell, -A --after-context: text,
     -B --before-context: text, --color: text, --colors: text, -C --context: text, --context-separator: text,
     --dfa-size-limit: text, -E --encoding: text, --engine: text, --field-context-separator: text,
     --field-match-separator: text, -M --max-columns: text, -m --max-count: text, --max-depth: text,
     --max-filesize: text, --path-separator: text, --pre-glob: text, --regex-size-limit: text, -e --regexp: unprinted,
     -r --replace: text, --sort: text, --sortr: text, -j --threads: text, -t --type: text, --type-add: text,
     --type-clear: text, -T --type-not: text}
  operands: [unprinted, read...]
  defaultOperand: .
  reach: visible
  cases:
    - {with: [-e -f], operands: [read...]}
    - {with: [--hidden], reach: unignored}
    - {with: [-u, -u], reach: tree}
    - {with: [--hidden, -u --no-ignore --no-ignore-vcs], reach: tree}
    - {with: [-c], prints: number}
    - {with: [-l --files-without-match], prints: files}
    - {with: [--files --type-list], operands: [text...], prints: files}

ag:
  flags:
    [-i --ignore-case, -s --case-sensitive, -S --smart-case, -l --files-with-matches, -L --files-without-matches,
     -c --count, -w --word-regexp, -v --invert-match, -Q --literal, -o --only-matching, --hidden, -u --unrestricted,
     -U --skip-vcs-ignores, -a --all-types, -f --follow]
  options:
    {--ignore: exclude, --ignore-dir: exclude, -A --after: text, -B --before: text, -C --context: text,
     -G --file-search-regex: text, -g: text, -m --max-count: text, --depth: text, -p --path-to-ignore: text}
  operands: [unprinted, read...]
  defaultOperand: .
  reach: visible
  cases:
    - {with: [--hidden], reach: unignored}
    - {with: [-u], reach: tree}
    - {with: [-l -L], prints: files}
    - {with: [-g], operands: [text...]}

ack:
  flags: [-i --ignore-case, -l --files-with-matches, -c --count, -w --word-regexp, -v --invert-match, -Q --literal, -f]
  options:
    {--ignore-dir: exclude, -A --after-context: text, -B --before-context: text, -C --context: text,
     -m --max-count: text, -t --type: text, -g: text}
  operands: [unprinted, read...]
  defaultOperand: .
  reach: tree
  cases:
    - {with: [-l], prints: files}
    - {with: [-f -g], operands: [text...]}

sed:
  also: [gsed]
  syntax: gnu
  flags:
    [-n --quiet --silent, --debug, --follow-symlinks, --posix, -E -r --regexp-extended, -s --separate, --sandbox,
     -u --unbuffered, -z --null-data]
  options: {-e --expression: sed, -f --file: sed-file, -i --in-place: text?, -l --line-length: text}
  operands: [sed, read...]
  prints: edited
  cases:
    - {with: [-e -f], operands: [read...]}
    - {with: [-i], operands: [sed, edit...]}
    - {with: [-i, -e -f], operands: [edit...]}

# Nearly every `-i` is `-i inplace`.
awk:
  also: [gawk, mawk, nawk]
  syntax: gnu
  flags:
    [-b --characters-as-bytes, -c --traditional, -P --posix, -M --bignum, -n --non-decimal-data, -r --re-interval,
     -S --sandbox, -k --csv]
  options:
    {-e --source: awk, -f --file: awk-file, -E --exec: awk-file, -F --field-separator: text, -v --assign: text,
     -i --include: text, -l --load: text, -W: text}
  operands: [awk, read...]
  prints: edited
  cases:
    - {with: [-e -f -E], operands: [read...]}
    - {with: [-i], operands: [awk, edit...]}
    - {with: [-i, -e -f -E], operands: [edit...]}

sd:
  flags: [-p --preview, -F -s --fixed-strings --string-mode]
  options: {-f --flags: text, -n --max-replacements: text}
  operands: [unprinted, text, edit...]
  prints: edited
  cases:
    - {with: [-p], operands: [unprinted, text, read...]}

jq:
  also: [gojq, jaq]
  flags:
    [-n --null-input, -r --raw-output, -j --join-output, --raw-output0, -a --ascii-output, -c --compact-output,
     -s --slurp, -R --raw-input, -S --sort-keys, -C --color-output, -M --monochrome-output, -e --exit-status, --tab,
     --unbuffered, --stream, --seq, --args, --jsonargs, -f --from-file]
  options:
    {--arg: text text, --argjson: text text, --slurpfile: text read, --rawfile: text read, --argfile: text read,
     --indent: text, -L --library-path: text}
  operands: [text, read...]
  prints: edited
  cases:
    - {with: [-f], operands: [read...]}
    - {with: [--args --jsonargs], operands: [text...]}

yq:
  also: [tomlq]
  flags:
    [-i --inplace --in-place, -n --null-input, -r --unwrapScalar --raw-output, -P --prettyPrint, -e --exit-status,
     -N --no-doc, -C --colors, -M --no-colors, -y --yaml-output, -Y --yaml-roundtrip, -c, -j]
  options:
    {--from-file: read, --arg: text text, --argjson: text text, -o --output-format: text, -p --input-format: text,
     -I --indent: text, --csv-separator: text, --expression: text, -f --front-matter: text, -s --split-exp: text,
     -w --width: text}
  operands: [text, read...]
  prints: edited
  cases:
    - {with: [-i], operands: [text?, edit, edit...]}
  subcommands:
    eval:
      aliases: [e]
      prints: edited
      operands: [text, read...]
      cases:
        - {with: [-i], operands: [text?, edit, edit...]}
    eval-all:
      aliases: [ea]
      operands: [text, read...]
      cases:
        - {with: [-i], operands: [text?, edit, edit...]}

xmllint:
  syntax: go
  flags: [-format, -noout, -valid, -html, -recover, -noblanks, -c14n]
  options:
    {-schema: read, -relaxng: read, -dtdvalid: read, -o -output: write, -xpath: text, -encode: text, -pattern: text}
  operands: [source...]

csvtool: {options: {-o: write, -t: text, -u: text}, operands: [text, read...]}

csvcut:
  also: [csvlook, csvstat, csvsort, csvgrep, csvjson, csvformat]
  options:
    {-c --columns: text, -C --not-columns: text, -d --delimiter: text, -e --encoding: text, -m --match: text,
     -q --quotechar: text}
  operands: [read...]

pdftotext: {syntax: go, flags: [-layout, -raw], options: {-f: text, -l: text, -enc: text}, operands: [read, write?]}

pandoc:
  syntax: gnu
  flags: [-s --standalone, --toc]
  options:
    {--template: read, -o --output: write, -f --from: text, -t --to: text, -V --variable: text, -M --metadata: text,
     --pdf-engine: text}
  operands: [source...]

bc:
  syntax: gnu
  flags: [-l --mathlib, -q --quiet, -s --standard, -w --warn, -i --interactive]
  operands: [read...]
  prints: number

expr: {prints: token}
factor: {prints: number}

less:
  also: [more, most, pager, zless, zmore]
  flags:
    [-N --LINE-NUMBERS, -R --RAW-CONTROL-CHARS, -S --chop-long-lines, -F --quit-if-one-screen, -X --no-init,
     -i --ignore-case]
  options:
    {-o --log-file: write, -O --LOG-FILE: write, -b: text, -h: text, -y: text, -z: text, -p --pattern: text,
     -P --prompt: text, -x --tabs: text, -j --jump-target: text, -t --tag: text}
  operands: [read...]
  prefixes: {+: text}
  prints: input

bat:
  aliases: [batcat]
  flags: [-p --plain, -n --number, -A --show-all, -P --no-pager]
  options:
    {-l --language: text, -r --line-range: text, -H --highlight-line: text, --style: text, --theme: text,
     --paging: text, --color: text, --wrap: text, --tabs: text}
  operands: [read...]

vim:
  also: [vi, nvim, ex, vimdiff, gvim]
  flags: [-R, -M, -e, -E, -s, -n, -N, -d, -b, -o, -O, -p, --clean, --headless]
  options: {-u: read, -S: read, -w: write, -W: write, -c: text, --cmd: text, -t: text, -T: text, -i: text}
  operands: [edit...]
  prefixes: {+: text}
  cases:
    - {with: [-R -M], operands: [read...]}

view: {options: {-c: text, --cmd: text}, operands: [read...], prefixes: {+: text}}

nano:
  also: [pico, micro]
  flags: [-v --view, -l --linenumbers, -w --nowrap, -B --backup]
  options: {-T --tabsize: text, -Y --syntax: text}
  operands: [edit...]
  prefixes: {+: text}
  cases:
    - {with: [-v], operands: [read...]}

emacs:
  syntax: go
  flags: [-nw -no-window-system, -batch, -Q -quick, -q -no-init-file]
  options: {-l -load: read, -script: read, -eval: text, -f -funcall: text}
  operands: [edit...]
  prefixes: {+: text}

ed:
  syntax: gnu
  flags: [-s --quiet --silent, -E --extended-regexp, -v --verbose]
  options: {-p --prompt: text}
  operands: [edit?]

sudoedit: {options: {-u --user: text, -g --group: text}, operands: [edit...]}

code:
  also: [codium, cursor, subl]
  flags: [-r --reuse-window, -n --new-window, -w --wait, -d --diff, -g --goto]
  options: {--install-extension: text, --uninstall-extension: text}
  operands: [read...]

xclip:
  syntax: go
  flags: [-i -in, -o -out]
  options: {-selection -sel: text, -t -target: text, -d -display: text}
  operands: [read...]
