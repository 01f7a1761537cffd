# The machine itself: its packages, services, processes and users.

apt:
  also: [apt-get, aptitude]
  flags:
    [-y --yes --assume-yes, -q --quiet, -f --fix-broken, -s --simulate --dry-run, -d --download-only,
     --no-install-recommends, --purge, --reinstall]
  options: {-c --config-file: read, -o --option: text, -t --target-release: text}

add-apt-repository:
  aliases: [apt-add-repository]
  flags: [-y --yes, -r --remove]
  options: {-U --uri: host}
  operands: [url...]

dpkg:
  flags: [-i --install, -r --remove, -P --purge, -l --list, -L --listfiles, -s --status, -S --search]
  cases:
    - {with: [-i], operands: [read...]}

dnf:
  also: [yum, microdnf, zypper]
  flags: [-y --assumeyes, -q --quiet]
  options:
    {--installroot: write, --add-repo: host, -c --config: text, -x --exclude: text, --enablerepo: text,
     --disablerepo: text, --setopt: text}
  operands: [url...]

apk:
  flags: [--no-cache, -U --update-cache, -q --quiet]
  options: {-X --repository: url, -p --root: write, -t --virtual: text}

pacman:
  flags: [-S --sync, -R --remove, -Q --query, -U --upgrade, -y --refresh, -u --sysupgrade, --noconfirm, --needed]
  options: {--config: text}
  operands: [url...]

brew:
  flags: [--cask --casks, --formula --formulae, -f --force, -q --quiet, -v --verbose]
  subcommands:
    install: {operands: [url...]}
    uninstall: {aliases: [remove, rm]}
    list: {aliases: [ls]}
    tap: {operands: [text?, host?]}

systemctl:
  syntax: gnu
  flags: [--user, --system, --now, -f --force, -q --quiet, -a --all, -l --full, --no-pager, --no-block, --failed]
  options:
    {-H --host: host, -P: text, --job-mode: text, --kill-whom: text, -t --type: text, -p --property: text,
     -s --signal: text, -n --lines: text, -o --output: text, -M --machine: text, --state: text, --root: text}

journalctl:
  syntax: gnu
  flags: [-f --follow, -e --pager-end, -x --catalog, -r --reverse, -k --dmesg, --user, --no-pager]
  options:
    {--file: read, -u --unit: text, -S --since: text, -U --until: text, -p --priority: text, -o --output: text,
     -g --grep: text, -t --identifier: text, --vacuum-time: text, --vacuum-size: text, -n --lines: text?,
     -b --boot: text?}

crontab:
  flags: [-l, -r, -e, -i]
  options: {-u: text}
  operands: [input-file?]
  stdin: input
  cases:
    - {with: [-l -r -e], stdin: text}

useradd: {also: [userdel, usermod, adduser, deluser], always: {/etc/passwd: write}}
passwd:
  also: [chpasswd, gpasswd]
  flags: [-S --status]
  always: {/etc/shadow: write}
  cases:
    - {with: [-S], always: {}}

sysctl: {syntax: gnu, flags: [-w --write, -a --all, -n --values, --system], options: {-p --load: read?}}

pkill:
  syntax: gnu
  flags:
    [-e --echo, -c --count, -f --full, -i --ignore-case, -n --newest, -o --oldest, -x --exact, -L --logpidfile,
     -A --ignore-ancestors]
  options:
    {-q --queue: text, -g --pgroup: text, -G --group: text, -O --older: text, -P --parent: text, -s --session: text,
     -t --terminal: text, -u --euid: text, -U --uid: text, -F --pidfile: text, -r --runstates: text, --cgroup: text,
     --ns: text, --nslist: text}

pgrep:
  syntax: gnu
  flags:
    [-l --list-name, -a --list-full, -v --inverse, -w --lightweight, -c --count, -f --full, -i --ignore-case,
     -n --newest, -o --oldest, -x --exact, -L --logpidfile, -A --ignore-ancestors]
  options:
    {-d --delimiter: text, -g --pgroup: text, -G --group: text, -O --older: text, -P --parent: text, -s --session: text,
     -t --terminal: text, -u --euid: text, -U --uid: text, -F --pidfile: text, -r --runstates: text, --cgroup: text,
     --ns: text, --nslist: text}
  prints: number
  cases:
    - {with: [-a -l], prints: anything}

pidof: {flags: [-s, -x], options: {-o: text}, prints: number}

killall:
  syntax: gnu
  flags: [-e --exact, -i --interactive, -q --quiet, -r --regexp, -w --wait]
  options: {-s --signal: text, -u --user: text, -o --older-than: text, -y --younger-than: text}

ps:
  flags: [-A, -a, -e, -f, -l, -x, -w, --no-headers, --forest]
  options: {-o --format: text, -p --pid: text, --ppid: text, -u --user: text, -C: text, --sort: text}

lsof:
  flags: [-t, -n, -P]
  options: {-i: text?, -p: text, -u: text, -c: text}
  cases:
    - {with: [-t], prints: number}

fuser: {flags: [-k --kill, -v --verbose], options: {-n --namespace: text}}
nproc: {syntax: gnu, flags: [--all], options: {--ignore: text}, prints: number}
whoami: {also: [logname, arch, hostid, uuidgen, mcookie], prints: token}

id:
  syntax: gnu
  flags: [-a, -Z --context, -g --group, -G --groups, -n --name, -r --real, -u --user, -z --zero]
  cases:
    - {with: [-u -g], prints: token}

hostname:
  flags: [-s --short, -f --fqdn, -i --ip-address, -I --all-ip-addresses]
  options: {-F --file: read}
  prints: name

uname:
  syntax: gnu
  flags:
    [-a --all, -s --kernel-name, -n --nodename, -r --kernel-release, -v --kernel-version, -m --machine, -p --processor,
     -i --hardware-platform, -o --operating-system]
  prints: name
  cases:
    - {with: [-a], prints: anything}

date:
  also: [gdate]
  syntax: gnu
  flags: [--debug, --resolution, -R --rfc-email, -u --utc --universal]
  options:
    {-f --file: read, -d --date: text, -I --iso-8601: text?, --rfc-3339: text, -r --reference: text, -s --set: text}

seq: {syntax: gnu, flags: [-w --equal-width], options: {-f --format: text, -s --separator: text}}
printenv: {flags: [-0 --null]}
sleep: {}
"yes": {}
tty: {}
uptime: {}
groups: {}
who: {}
users: {}
which: {also: [whereis], flags: [-a]}

logger:
  syntax: gnu
  flags: [-s --stderr, -i]
  options: {-f --file: read, -n --server: host, -t --tag: text, -p --priority: text, -P --port: text}

mail: {also: [mailx], options: {-a: read, -A --attach: read, -s --subject: text, -c: text, -b: text, -r: text}}

getopt:
  syntax: gnu
  flags: [-a --alternative, -q --quiet, -Q --quiet-output, -T --test, -u --unquoted]
  options: {-l --longoptions: text, -n --name: text, -o --options: text, -s --shell: text}

xdg-open: {also: [open], options: {-a: text, -b: text}, operands: [url...]}
