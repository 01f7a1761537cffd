# Archives and compression.

tar:
  also: [gtar, bsdtar]
  syntax: tar
  flags:
    [-A --catenate --concatenate, -c --create, --delete, -d --diff --compare, -r --append, --test-label, -t --list,
     -u --update, -x --extract --get, --check-device, -G --incremental, --ignore-failed-read, --no-check-device,
     --no-seek, -n --seek, -S --sparse, --exclude-backups, --exclude-caches, --exclude-caches-all,
     --exclude-caches-under, --exclude-vcs, --exclude-vcs-ignores, --no-null, --no-recursion, --no-unquote,
     --no-verbatim-files-from, --null, --recursion, --unquote, --verbatim-files-from, --anchored, --ignore-case,
     --no-anchored, --no-ignore-case, --no-wildcards, --no-wildcards-match-slash, --wildcards, --wildcards-match-slash,
     --keep-directory-symlink, --keep-newer-files, -k --keep-old-files, --no-overwrite-dir, --overwrite,
     --overwrite-dir, --recursive-unlink, --remove-files, --skip-old-files, -U --unlink-first, -W --verify,
     --ignore-command-error, --no-ignore-command-error, -O --to-stdout, --clamp-mtime, --delay-directory-restore,
     -m --touch, --no-delay-directory-restore, --no-same-owner, --no-same-permissions, --numeric-owner,
     -p --preserve-permissions --same-permissions, --same-owner, -s --preserve-order --same-order, --acls, --no-acls,
     --no-selinux, --no-xattrs, --selinux, --xattrs, --force-local, -M --multi-volume, -B --read-full-records,
     -i --ignore-zeros, --old-archive --portability, --posix, -a --auto-compress, -j --bzip2, -J --xz, --lzip, --lzma,
     --lzop, --no-auto-compress, --zstd, -z --gzip --gunzip --ungzip, -Z --compress --uncompress, --hard-dereference,
     -h --dereference, --one-file-system, -P --absolute-names, --full-time, -l --check-links, -R --block-number,
     --show-defaults, --show-omitted-dirs, --show-snapshot-field-ranges, --show-transformed-names --show-stored-names,
     --utc, -v --verbose, -w --interactive --confirmation, -o, --restrict]
  options:
    {-g --listed-incremental: write, -C --directory: directory, --exclude: exclude, -T --files-from: read,
     -X --exclude-from: read, --to-command: shell, -f --file: read, --index-file: write, --hole-detection: text,
     --level: text, --occurrence: text?, --sparse-version: text, --add-file: text, --exclude-ignore: text,
     --exclude-ignore-recursive: text, --exclude-tag: text, --exclude-tag-all: text, --exclude-tag-under: text,
     --one-top-level: text?, --atime-preserve: text?, --group: text, --group-map: text, --mode: text, --mtime: text,
     --owner: text, --owner-map: text, --sort: text, --xattrs-exclude: text, --xattrs-include: text,
     -F --info-script --new-volume-script: text, -L --tape-length: text, --rmt-command: text, --rsh-command: text,
     --volno-file: text, -b --blocking-factor: text, --record-size: text, -H --format: text, --pax-option: text,
     -V --label: text, -I --use-compress-program: text, --backup: text?, -K --starting-file: text, --newer-mtime: text,
     -N --newer --after-date: text, --suffix: text, --strip-components: text, --transform --xform: text,
     --checkpoint: text?, --checkpoint-action: text, --no-quote-chars: text, --quote-chars: text, --quoting-style: text,
     --totals: text?, --warning: text}
  operands: [text...]
  cases:
    - {with: [-c -r -u], operands: [read...], options: {-f: write}, reach: tree}
    - {with: [--remove-files], operands: [move...]}
    - {with: [-A --delete], options: {-f: edit}}
    - {with: [-x], operands: [member...], options: {-f: archive}, stdin: archive}
    - {with: [-O --to-command], operands: [text...], options: {-f: read}, stdin: text}

zip:
  flags:
    [-r --recurse-paths, -R --recurse-patterns, -q --quiet, -v --verbose, -j --junk-paths, -m --move, -u --update,
     -f --freshen, -d --delete, -e --encrypt, -y --symlinks, -X, -T --test, -D, -g --grow, "-0", "-1", "-9"]
  options:
    {-x --exclude: exclude..., -i --include: include..., -O --out: write, -P --password: text, -b --temp-path: text,
     -n --suffixes: text, -s --split-size: text, -t --from-date: text, -Z --compression-method: text}
  operands: [write, read...]
  cases:
    - {with: [-r -R], reach: tree}
    - {with: [-m], operands: [write, move...]}
    - {with: [-d], operands: [write, text...]}

unzip:
  flags: [-l, -t, -p, -c, -v, -z, -Z, -o, -n, -q, -j --junk-paths, -u, -f, -a]
  options: {-x: exclude..., -d: into, -P: text}
  operands: [archive, member...]
  cases:
    - {with: [-l -t -p -c -v -z -Z], operands: [read, text...]}

# Python's modules.
zipfile:
  also: [tarfile]
  flags: [-c --create, -e --extract, -l --list, -t --test]
  operands: [read]
  cases:
    - {with: [-c], operands: [write, read...], reach: tree}
    - {with: [-e], operands: [archive, into?]}

zipinfo: {flags: ["-1", "-2", -h, -l, -m, -s, -t, -v], operands: [read, text...]}

7z:
  also: [7za, 7zr, 7zz]
  flags: [-y, -r, --junk-paths]
  options: {-o: into?, -p: text?, -t: text?, -m: text?, -x: text?, -i: text?}
  subcommands:
    a: {also: [u], operands: [write, read...], reach: tree}
    x: {operands: [archive, member...]}
    e: {operands: [archive, member...], implies: {'': [--junk-paths]}}
    l: {also: [t], operands: [read, text...]}

jar:
  syntax: tar
  flags: [-c --create, -x --extract, -t --list, -u --update, -v --verbose]
  options: {-f --file: read, -m --manifest: read, -e --main-class: text, -C: text}
  operands: [text...]
  cases:
    - {with: [-c -u], operands: [read...], options: {-f: write}, reach: tree}
    - {with: [-x], operands: [member...], options: {-f: archive}, stdin: archive}

cpio:
  syntax: gnu
  flags:
    [-i --extract, -o --create, -p --pass-through, -t --list, -d --make-directories, -m --preserve-modification-time,
     -u --unconditional, -v --verbose]
  options: {-I: read, -F --file: read, -O: write, -D --directory: directory, -H --format: text}
  cases:
    - {with: [-i], options: {-I -F: archive}, stdin: archive}
    - {with: [-t], options: {-I -F: read}, stdin: text}
    - {with: [-o], options: {-F: write}}
    - {with: [-p], operands: [write]}

# It replaces each file with one beside it.
gzip:
  also: [gunzip, pigz, unpigz, uncompress]
  syntax: gnu
  flags:
    [-c --stdout, -d --decompress, -f --force, -k --keep, -l --list, -L --license, -n --no-name, -N --name, -q --quiet,
     -r --recursive, --rsyncable, --synchronous, -t --test, -v --verbose, -1 --fast, -9 --best]
  options: {-S --suffix: text}
  operands: [edit...]
  cases:
    - {with: [-r], reach: tree}
    - {with: [-c -l -t], operands: [read...]}

bzip2:
  also: [bunzip2, pbzip2]
  flags:
    [-c --stdout, -d --decompress, -z --compress, -k --keep, -f --force, -t --test, -q --quiet, -v --verbose,
     -s --small, -1 --fast, -9 --best]
  operands: [edit...]
  cases:
    - {with: [-c -t], operands: [read...]}

xz:
  also: [unxz, lzma, unlzma]
  syntax: gnu
  flags:
    [-z --compress, -d --decompress, -t --test, -l --list, -k --keep, -f --force, -c --stdout, "-0", -e --extreme,
     -q --quiet, -v --verbose, -H --long-help]
  options: {-T --threads: text}
  operands: [edit...]
  cases:
    - {with: [-c -l -t], operands: [read...]}

zstd:
  also: [unzstd, zstdmt]
  flags:
    [-c --stdout, -d --decompress, -k --keep, --rm, -f --force, -t --test, -l --list, -q --quiet, -v --verbose, -r,
     --ultra]
  options: {-D: read, -o: write, -T --threads: text?, --long: text?}
  operands: [edit...]
  cases:
    - {with: [-r], reach: tree}
    - {with: [-c -l -t -o], operands: [read...]}

brotli:
  flags: [-c --stdout, -d --decompress, -f --force, -j --rm, -k --keep, -t --test, -v --verbose, -Z --best]
  options: {-o --output: write, -q --quality: text, -w --lgwin: text, -S --suffix: text}
  operands: [edit...]
  cases:
    - {with: [-c -t -o], operands: [read...]}

lz4:
  also: [unlz4]
  flags: [-c --stdout, -d --decompress, -f --force, -k --keep, -t --test, --rm]
  operands: [read?, write?]

zcat: {also: [gzcat, bzcat, xzcat, lzcat, zstdcat, lz4cat, zcmp, zdiff], flags: [-f --force], operands: [read...]}
