# Programs that make, copy, move, remove and list files. Listing or testing a path is not a read.

cp:
  aliases: [gcp]
  syntax: gnu
  flags:
    [-a --archive, --attributes-only, -b, --copy-contents, -d, -f --force, -i --interactive, -H, -l --link,
     -L --dereference, -n --no-clobber, -P --no-dereference, -p, --parents, -R -r --recursive, --remove-destination,
     --strip-trailing-slashes, -s --symbolic-link, -T --no-target-directory, -u --update, -v --verbose,
     -x --one-file-system, -Z]
  options:
    {-t --target-directory: into, --backup: text?, --preserve: text?, --no-preserve: text, --reflink: text?,
     --sparse: text, -S --suffix: text, --context: text?}
  implies: {-a: [-r]}
  operands: [read..., destination]
  cases:
    - {with: [-r], reach: tree}
    - {with: [-t], operands: [read...]}
    - {with: [-s -l], operands: [link..., destination]}
    - {with: [-s -l, -t], operands: [link...]}

mv:
  aliases: [gmv]
  syntax: gnu
  flags:
    [-b, -f --force, -i --interactive, -n --no-clobber, --strip-trailing-slashes, -T --no-target-directory, -u --update,
     -v --verbose, -Z --context]
  options: {-t --target-directory: into, --backup: text?, -S --suffix: text}
  operands: [move..., destination]
  cases:
    - {with: [-t], operands: [move...]}

ln:
  aliases: [gln]
  syntax: gnu
  flags:
    [-b, -d -F --directory, -f --force, -i --interactive, -L --logical, -n --no-dereference, -P --physical,
     -r --relative, -s --symbolic, -T --no-target-directory, -v --verbose]
  options: {-t --target-directory: into, --backup: text?, -S --suffix: text}
  operands: [link, link..., destination?]
  cases:
    - {with: [-t], operands: [link...]}

ditto: {flags: [-v, -V, -c, -k, -x], operands: [read..., write], reach: tree}
link: {operands: [link, write]}

install:
  syntax: gnu
  flags:
    [-b, -c, -C --compare, -d --directory, -D, -p --preserve-timestamps, -s --strip, -T --no-target-directory,
     -v --verbose, --preserve-context, -Z]
  options:
    {-t --target-directory: into, --backup: text?, -g --group: text, -m --mode: text, -o --owner: text,
     --strip-program: text, -S --suffix: text, --context: text?}
  operands: [read..., destination]
  cases:
    - {with: [-t], operands: [read...]}
    - {with: [-d], operands: [create...]}

rm:
  aliases: [grm]
  syntax: gnu
  flags: [-f --force, -i, -I, --one-file-system, --no-preserve-root, -r -R --recursive, -d --dir, -v --verbose]
  options: {--interactive: text?, --preserve-root: text?}
  operands: [delete...]
  cases:
    - {with: [-r], reach: tree}

rmdir: {syntax: gnu, flags: [--ignore-fail-on-non-empty, -p --parents, -v --verbose], operands: [delete...]}
unlink: {operands: [delete]}

shred:
  syntax: gnu
  flags: [-f --force, -u, -v --verbose, -x --exact, -z --zero]
  options: {--random-source: read, -n --iterations: text, -s --size: text, --remove: text?}
  operands: [write...]

trash: {also: [trash-put], operands: [delete...], reach: tree}
rimraf: {flags: [-g --glob, -G --no-glob, -v --verbose], operands: [delete...], reach: tree}

mkdir:
  syntax: gnu
  flags: [-p --parents, -v --verbose, -Z]
  options: {-m --mode: text, --context: text?}
  operands: [create...]

mkfifo: {syntax: gnu, flags: [-Z], options: {-m --mode: text, --context: text?}, operands: [write...]}
mknod: {syntax: gnu, flags: [-Z], options: {-m --mode: text, --context: text?}, operands: [write, text...]}

touch:
  syntax: gnu
  flags: [-a, -c --no-create, -f, -h --no-dereference, -m]
  options: {-d --date: text, -r --reference: text, -t: text, --time: text}
  operands: [write...]

truncate:
  syntax: gnu
  flags: [-c --no-create, -o --io-blocks]
  options: {-r --reference: text, -s --size: text}
  operands: [write...]

fallocate:
  syntax: gnu
  flags:
    [-c --collapse-range, -d --dig-holes, -i --insert-range, -n --keep-size, -p --punch-hole, -z --zero-range,
     -x --posix, -v --verbose]
  options: {-l --length: text, -o --offset: text}
  operands: [write]

mktemp:
  syntax: gnu
  flags: [-d --directory, -u --dry-run, -q --quiet, -t]
  options: {--suffix: text, -p: write, --tmpdir: write?}
  operands: [write?]
  cases:
    - {with: [-t -p --tmpdir -u], operands: [text?]}

# A mode such as `-x` looks like an option, and leaves only files as operands.
chmod:
  syntax: gnu
  flags:
    [-c --changes, -f --silent --quiet, -v --verbose, --no-preserve-root, --preserve-root, -R --recursive, -r, -w, -x,
     -X, -s, -t]
  options: {--reference: text}
  operands: [text, write...]
  cases:
    - {with: [--reference -r -w -x -X -s -t], operands: [write...]}
    - {with: [-R], reach: tree}

chown:
  also: [chgrp]
  syntax: gnu
  flags:
    [-c --changes, -f --silent --quiet, -v --verbose, --dereference, -h --no-dereference, --no-preserve-root,
     --preserve-root, -R --recursive, -H, -L, -P]
  options: {--from: text, --reference: text}
  operands: [text, write...]
  cases:
    - {with: [--reference], operands: [write...]}
    - {with: [-R], reach: tree}

chcon:
  syntax: gnu
  flags:
    [--dereference, -h --no-dereference, --no-preserve-root, --preserve-root, -R --recursive, -v --verbose, -H, -L, -P]
  options: {-u --user: text, -r --role: text, -t --type: text, -l --range: text, --reference: text}
  operands: [text, write...]
  cases:
    - {with: [--reference -u -r -t -l], operands: [write...]}
    - {with: [-R], reach: tree}

chattr:
  flags: [-R, -V, -f, -i, -a]
  options: {-v: text, -p: text}
  operands: [text, write...]
  cases:
    - {with: [-i -a], operands: [write...]}
    - {with: [-R], reach: tree}

setfacl:
  syntax: gnu
  flags: [-b --remove-all, -k --remove-default, -R --recursive, -d --default, -n --no-mask]
  options:
    {-M --modify-file: read, -X --remove-file: read, --set-file: read, -m --modify: text, -x --remove: text,
     --set: text}
  operands: [write...]
  cases:
    - {with: [-R], reach: tree}

rename:
  flags: [-v --verbose, -n --nono --no-act, -f --force]
  operands: [text, write...]
  cases:
    - {with: [-n], operands: [text...]}

dd: {operands: [text...], prefixes: {if=: read, of=: write}}

tee:
  syntax: gnu
  flags: [-a --append, -i --ignore-interrupts, -p]
  options: {--output-error: text?}
  operands: [write...]
  prints: input

sponge: {flags: [-a], operands: [write?], prints: input}

split:
  syntax: gnu
  flags: [-d, -x, -e --elide-empty-files, -u --unbuffered, --verbose]
  options:
    {--filter: shell, -a --suffix-length: text, --additional-suffix: text, -b --bytes: text, -C --line-bytes: text,
     --numeric-suffixes: text?, --hex-suffixes: text?, -l --lines: text, -n --number: text, -t --separator: text}
  operands: [read?, write?]

csplit:
  syntax: gnu
  flags: [-k --keep-files, --suppress-matched, -s --quiet --silent, -z --elide-empty-files]
  options: {-f --prefix: write, -b --suffix-format: text, -n --digits: text}
  operands: [read, text...]

dos2unix:
  also: [unix2dos]
  flags: [-k --keepdate, -q --quiet, -f --force, -n --newfile, -o --oldfile]
  options: {-i --info: text?, -c --convmode: text}
  operands: [edit...]
  cases:
    - {with: [-n], operands: [read, write]}
    - {with: [-i], operands: [read...]}

ls:
  also: [dir, vdir]
  syntax: gnu
  flags:
    [-a --all, -A --almost-all, --author, -b --escape, -B --ignore-backups, -c, -C, -d --directory, -D --dired, -f,
     --file-type, --full-time, -g, --group-directories-first, -G --no-group, -h --human-readable, --si,
     -H --dereference-command-line, --dereference-command-line-symlink-to-dir, -i --inode, -k --kibibytes, -l,
     -L --dereference, -m, -n --numeric-uid-gid, -N --literal, -o, -q --hide-control-chars, --show-control-chars,
     -Q --quote-name, -r --reverse, -R --recursive, -s --size, -S, -t, -u, -U, -v, -x, -X, -Z --context, --zero, "-1"]
  options:
    {--block-size: text, --color: text?, -F --classify: text?, --format: text, --hide: text, --hyperlink: text?,
     --indicator-style: text, -I --ignore: text, --quoting-style: text, --sort: text, --time: text, --time-style: text,
     -T --tabsize: text, -w --width: text}

tree:
  flags: [-a, -d, -f, -i, -l, -p, -s, -h, -u, -g, -D, -F, -C, -J, --dirsfirst, --gitignore, --noreport, --prune]
  options: {-o: write, -L: text, -P: text, -I: text, --filelimit: text, --charset: text, --sort: text}

stat:
  syntax: gnu
  flags: [-L --dereference, -f --file-system, -t --terse]
  options: {--cached: text, -c --format: text, --printf: text}

du:
  syntax: gnu
  flags:
    [-0 --null, -a --all, --apparent-size, -b --bytes, -c --total, -D --dereference-args, -H, -h --human-readable,
     --inodes, -k, -L --dereference, -l --count-links, -m, -P --no-dereference, -S --separate-dirs, --si,
     -s --summarize, --time, -x --one-file-system]
  options:
    {--files0-from: read, -X --exclude-from: read, -B --block-size: text, -d --max-depth: text, -t --threshold: text,
     --time-style: text, --exclude: text}

df:
  syntax: gnu
  flags:
    [-a --all, -h --human-readable, -H --si, -i --inodes, -k, -l --local, --no-sync, -P --portability, --sync, --total,
     -T --print-type, -v]
  options: {-B --block-size: text, --output: text?, -t --type: text, -x --exclude-type: text}

# It tells a file's type and nothing of its text.
file:
  syntax: gnu
  flags:
    [-b --brief, -i --mime, --mime-type, --mime-encoding, -L --dereference, -h --no-dereference, -z --uncompress,
     -k --keep-going, -s --special-files]
  options:
    {-f --files-from: read, -F --separator: text, -e --exclude: text, -m --magic-file: text, -P --parameter: text}

readlink:
  syntax: gnu
  flags:
    [-f --canonicalize, -e --canonicalize-existing, -m --canonicalize-missing, -n --no-newline, -q --quiet, -s --silent,
     -v --verbose, -z --zero]

realpath:
  syntax: gnu
  flags:
    [-e --canonicalize-existing, -m --canonicalize-missing, -L --logical, -P --physical, -q --quiet,
     -s --strip --no-symlinks, -z --zero]
  options: {--relative-to: text, --relative-base: text}

basename: {syntax: gnu, flags: [-a --multiple, -z --zero], options: {-s --suffix: text}}
dirname: {syntax: gnu, flags: [-z --zero]}
pathchk: {syntax: gnu, flags: [-p, -P, --portability]}
sync: {syntax: gnu, flags: [-d --data, -f --file-system]}
namei: {syntax: gnu, flags: [-x --mountpoints, -m --modes, -o --owners, -l --long, -n --nosymlinks, -v --vertical]}
lsattr: {flags: [-R, -a, -d, -v]}

find:
  aliases: [gfind]
  syntax: find
  flags:
    [-H, -L, -P, -E, -a -and, -o -or, -not, -print, -print0, -ls, -prune, -quit, -delete, -depth, -daystart, -follow,
     -xdev -mount, -noleaf, -empty, -executable, -readable, -writable, -nouser, -nogroup, -true, -false,
     -ignore_readdir_race, -nowarn, -warn]
  options:
    {-fprint: write, -fprint0: write, -fls: write, -fprintf: write, -files0-from: read, -exec: command,
     -execdir: command, -ok: command, -okdir: command, -name: text, -iname: text, -path -wholename: text,
     -ipath -iwholename: text, -regex: text, -iregex: text, -regextype: text, -lname: text, -ilname: text, -type: text,
     -xtype: text, -maxdepth: text, -mindepth: text, -size: text, -perm: text, -user: text, -group: text, -uid: text,
     -gid: text, -links: text, -inum: text, -samefile: text, -fstype: text, -context: text, -used: text, -amin: text,
     -atime: text, -anewer: text, -cmin: text, -ctime: text, -cnewer: text, -mmin: text, -mtime: text, -newer: text,
     -newermt: text, -newerat: text, -newerct: text, -printf: text, -D: text}
  operands: [text...]
  defaultOperand: .

fd:
  aliases: [fdfind]
  flags:
    [-H --hidden, -I --no-ignore, -s --case-sensitive, -i --ignore-case, -g --glob, -a --absolute-path,
     -l --list-details, -L --follow, -p --full-path, -u --unrestricted, -0 --print0, "-1", -q --quiet, --no-ignore-vcs,
     --prune, --one-file-system]
  options:
    {-x --exec: command, -X --exec-batch: command, --base-directory: directory, -d --max-depth: text,
     -E --exclude: text, -t --type: text, -e --extension: text, -S --size: text, --changed-within: text,
     --changed-before: text, -o --owner: text, --format: text, -c --color: text, --hyperlink: text?,
     --ignore-contain: text, --min-depth: text, --exact-depth: text, --max-results: text, --search-path: text,
     -j --threads: text, --path-separator: text, --ignore-file: text, --and: text}

mount:
  syntax: gnu
  flags:
    [-a --all, -c --no-canonicalize, -f --fake, -F --fork, -i --internal-only, -l --show-labels, -n --no-mtab,
     --options-source-force, -r --read-only, -v --verbose, -w --rw --read-write, -B --bind, -M --move, -R --rbind,
     --make-shared, --make-slave, --make-private, --make-unbindable, --make-rshared, --make-rslave, --make-rprivate,
     --make-runbindable]
  options:
    {-T --fstab: text, -m --mkdir: text?, --options-mode: text, --options-source: text, -o --options: text,
     -O --test-opts: text, -t --types: text, --source: text, --target: text, --target-prefix: text,
     -N --namespace: text, -L --label: text, -U --uuid: text}
  operands: [text?, write?]

umount:
  syntax: gnu
  flags:
    [-a --all, -A --all-targets, -c --no-canonicalize, -d --detach-loop, --fake, -f --force, -i --internal-only,
     -n --no-mtab, -l --lazy, -R --recursive, -r --read-only, -v --verbose, -q --quiet]
  options: {-O --test-opts: text, -t --types: text, -N --namespace: text}

mkfs:
  also: [mkfs.ext2, mkfs.ext3, mkfs.ext4, mkfs.xfs, mkfs.btrfs, mkfs.vfat, mkfs.fat, mkswap]
  options: {-t --type: text, -L: text, -b: text, -m: text, -O: text, -E: text, -U: text}
  operands: [write, text?]

wipefs:
  syntax: gnu
  flags: [-a --all, -f --force, -n --no-act]
  options: {-o --offset: text, -t --types: text}
  cases:
    - {with: [-a -o], operands: [write...]}
    - {with: [-n], operands: [text...]}
