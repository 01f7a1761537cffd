# Shells, and programs that run other programs.

# `-n` checks a script's syntax and runs nothing.
sh:
  also: [bash, dash, ash, zsh, ksh, mksh, rbash]
  flags:
    [-c, -s, -n, -i, -l --login, -e, -u, -x, -v, -a, -f, -m, -p, -r --restricted, -C, -E, -T, --posix, --norc,
     --noprofile, --noediting, --version, --help]
  options: {--rcfile --init-file: script, -o: text, -O: text}
  operands: [script?, argument...]
  stdin: shell
  cases:
    - {with: [-s], operands: [argument...]}
    - {with: [-c], operands: [shell, argument...]}
    - {with: [-n], operands: [read?, argument...], stdin: text}
    - {with: [-n, -c], operands: [text...]}
    - {with: [--version --help], stdin: text}

fish:
  flags: [-l --login, -i --interactive, -n --no-execute, -N --no-config, -v --version]
  options: {-c --command: shell, -C --init-command: shell}
  operands: [script?, argument...]
  stdin: shell
  cases:
    - {with: [-n], operands: [read?, argument...], stdin: text}
    - {with: [-v], stdin: text}

csh:
  also: [tcsh]
  flags: [-c, -s, -n, -f, -e, -x, -i, -l, --version, --help]
  operands: [script?, argument...]
  stdin: shell
  cases:
    - {with: [-s], operands: [argument...]}
    - {with: [-c], operands: [shell, argument...]}
    - {with: [-n], operands: [read?, argument...], stdin: text}
    - {with: [-n, -c], operands: [text...]}
    - {with: [--version --help], stdin: text}

busybox: {also: [toybox], operands: [command]}

sudo:
  syntax: gnu
  flags:
    [-A --askpass, -b --background, -B --bell, -E, -e --edit, -H --set-home, -i --login, -K --remove-timestamp,
     -k --reset-timestamp, -l --list, -n --non-interactive, -P --preserve-groups, -S --stdin, -s --shell, -v --validate,
     -V --version]
  options:
    {-D --chdir: directory, --preserve-env: text?, -u --user: text, -g --group: text, -h --host: text,
     -p --prompt: text, -C --close-from: text, -R --chroot: text, -r --role: text, -t --type: text,
     -T --command-timeout: text, -U --other-user: text}
  operands: [env..., command]
  cases:
    - {with: [-s -i], stdin: shell}
    - {with: [-e], operands: [edit...]}
    - {with: [-l], operands: [argument...]}

doas:
  flags: [-n, -s, -L]
  options: {-u: text, -C: text, -a: text}
  operands: [command]
  cases:
    - {with: [-s], stdin: shell}

pkexec: {flags: [--keep-cwd], options: {--user: text}, operands: [command]}

su:
  syntax: gnu
  flags: [-m -p --preserve-environment, -f --fast, -P --pty, -l --login]
  options:
    {-c --command: shell, --session-command: shell, -w --whitelist-environment: text, -g --group: text,
     -G --supp-group: text, -s --shell: text}
  operands: [text...]
  stdin: shell

runuser:
  syntax: gnu
  flags: [-m -p --preserve-environment, -f --fast, -P --pty, -l --login]
  options:
    {-c --command: shell, --session-command: shell, -u --user: text, -w --whitelist-environment: text, -g --group: text,
     -G --supp-group: text, -s --shell: text}
  operands: [text...]
  stdin: shell
  cases:
    - {with: [-u], operands: [command], stdin: text}

sg: {flags: [-c], operands: [text, shell]}
gosu: {also: [su-exec], operands: [text, command]}

env:
  syntax: gnu
  flags: [-i --ignore-environment -, -0 --null, --list-signal-handling, -v --debug]
  options:
    {-u --unset: unset, -C --chdir: directory, -S --split-string: shell-words, --block-signal: text?,
     --default-signal: text?, --ignore-signal: text?}
  operands: [env..., command]

cross-env: {operands: [env..., command]}

time:
  aliases: [gtime]
  syntax: gnu
  flags: [-p --portability, -a --append, -v --verbose, -q --quiet, -l]
  options: {-o --output: write, -f --format: text}
  operands: [command]

timeout:
  also: [gtimeout]
  syntax: gnu
  flags: [--preserve-status, --foreground, -v --verbose]
  options: {-k --kill-after: text, -s --signal: text}
  operands: [text, command]

nice: {syntax: gnu, options: {-n --adjustment: text}, operands: [command]}
setsid: {syntax: gnu, flags: [-c --ctty, -f --fork, -w --wait], operands: [command]}
stdbuf: {syntax: gnu, options: {-i --input: text, -o --output: text, -e --error: text}, operands: [command]}

setpriv:
  syntax: gnu
  flags: [-d --dump, --nnp --no-new-privs, --clear-groups, --keep-groups, --init-groups, --reset-env]
  options:
    {--ambient-caps: text, --inh-caps: text, --bounding-set: text, --ruid: text, --euid: text, --rgid: text,
     --egid: text, --reuid: text, --regid: text, --groups: text, --securebits: text, --pdeathsig: text,
     --selinux-label: text, --apparmor-profile: text}
  operands: [command]

unshare:
  syntax: gnu
  flags:
    [-f --fork, -r --map-root-user, -c --map-current-user, --map-auto, --keep-caps, -m --mount, -u --uts, -i --ipc,
     -n --net, -p --pid, -U --user, -C --cgroup, -T --time]
  options:
    {-w --wd: directory, --map-user: text, --map-group: text, --map-users: text, --map-groups: text,
     --kill-child: text?, --mount-proc: text?, --propagation: text, --setgroups: text, -R --root: text,
     -S --setuid: text, -G --setgid: text, --monotonic: text, --boottime: text}
  operands: [command]

nohup: {also: [chronic, unbuffer, catchsegv, torsocks, rtk, dbus-run-session, eatmydata], operands: [command]}
ifne: {flags: [-n], operands: [command]}
pee: {operands: [shell...]}
tini: {flags: [-s, -v, -w, -g], options: {-p: text, -e: text}, operands: [command]}
dumb-init: {flags: [-c --single-child, -v --verbose], options: {-r --rewrite: text}, operands: [command]}
faketime: {flags: [-m, -f, --exclude-monotonic], options: {-p: text, --date-prog: text}, operands: [text, command]}
ccache: {also: [sccache], operands: [program?, text...]}

retry:
  options: {-d --delay: text, -m --message: text, -t --times: text, -u --until: text, -w --while: text}
  operands: [command]

rlwrap:
  flags: [-c --complete-filenames, -i --case-insensitive, -n --no-warnings, -N --no-children, -r --remember]
  options:
    {-l --logfile: write, -H --history-filename: write, -f --file: read, -a --always-readline: text?,
     -A --ansi-colour-aware: text?, -m --multi-line: text?, -p --prompt-colour: text?, -b --break-chars: text,
     -C --command-name: text, -D --history-no-dupes: text, -P --pre-given: text, -q --quote-characters: text,
     -s --histsize: text, -S --substitute-prompt: text, -t --set-term-name: text, -z --filter: text}
  operands: [command]

cpulimit:
  flags: [-b --background, -f --foreground, -q --quiet, -k --kill, -m --monitor-forks, -v --verbose, -z --lazy]
  options: {-l --limit: text, -c --cpu: text, -p --pid: text, -e --exe: text, -P --path: text, -s --signal: text}
  operands: [command]

numactl:
  flags: [-a --all, -b --balancing, -l --localalloc, -s --show, -H --hardware]
  options:
    {-i --interleave: text, -m --membind: text, -N --cpunodebind: text, -C --physcpubind: text, --preferred: text,
     --preferred-many: text}
  operands: [command]

# Their folders are usually the machine's own, so path rules go on applying.
firejail: {flags: [--quiet, --noprofile, --private, --private-tmp, --noroot, --seccomp], operands: [command]}

bwrap:
  flags:
    [--unshare-all, --unshare-user, --unshare-user-try, --unshare-ipc, --unshare-pid, --unshare-net, --unshare-uts,
     --unshare-cgroup, --unshare-cgroup-try, --share-net, --clearenv, --new-session, --die-with-parent, --as-pid-1]
  options:
    {--chdir: directory, --unsetenv: unset, --setenv: text text, --symlink: text text, --chmod: text text,
     --bind --bind-try: text text, --ro-bind --ro-bind-try: text text, --dev-bind --dev-bind-try: text text,
     --file: text text, --bind-data --ro-bind-data: text text, --proc: text, --dev: text, --tmpfs: text, --dir: text,
     --mqueue: text, --remount-ro: text, --uid: text, --gid: text, --hostname: text, --argv0: text, --cap-add: text,
     --cap-drop: text, --perms: text, --size: text, --seccomp: text}
  operands: [command]

gdb: {syntax: go, options: {-args: command, -cd: directory, -x -command: read, -ex -eval-command: text}}

ionice:
  syntax: gnu
  flags: [-t --ignore]
  options: {-c --class: text, -n --classdata: text, -p --pid: text, -P --pgid: text, -u --uid: text}
  operands: [command]
  cases:
    - {with: [-p -P -u], operands: [text...]}

chrt:
  syntax: gnu
  flags:
    [-b --batch, -d --deadline, -f --fifo, -i --idle, -o --other, -r --rr, -R --reset-on-fork, -a --all-tasks, -m --max,
     -p --pid, -v --verbose]
  options: {-T --sched-runtime: text, -P --sched-period: text, -D --sched-deadline: text}
  operands: [text, command]
  cases:
    - {with: [-p], operands: [text...]}

taskset:
  syntax: gnu
  flags: [-a --all-tasks, -p --pid, -c --cpu-list]
  operands: [text, command]
  cases:
    - {with: [-p], operands: [text...]}

prlimit:
  syntax: gnu
  flags:
    [--noheadings, --raw, --verbose, -c --core, -d --data, -e --nice, -f --fsize, -i --sigpending, -l --memlock,
     -m --rss, -n --nofile, -q --msgqueue, -r --rtprio, -s --stack, -t --cpu, -u --nproc, -v --as, -x --locks,
     -y --rttime]
  options: {-p --pid: text, -o --output: text}
  operands: [command]

caffeinate: {flags: [-d, -i, -m, -s, -u], options: {-t: text, -w: text}, operands: [command]}
fakeroot: {flags: [-u], options: {-l --lib: text, -i: text, -s: text, -b: text}, operands: [command]}
proxychains: {also: [proxychains4], flags: [-q], options: {-f: read}, operands: [command]}

xvfb-run:
  flags: [-a --auto-servernum]
  options: {-e --error-file: write, -n --server-num: text, -s --server-args: text, -f --auth-file: text}
  operands: [command]

flock:
  syntax: gnu
  flags: [-s --shared, -x --exclusive, -u --unlock, -n --nonblock --nb, -o --close, -F --no-fork, --verbose]
  options: {-c --command: shell, -w --timeout --wait: text, -E --conflict-exit-code: text}
  operands: [write, command]

watch:
  syntax: gnu
  flags: [-b --beep, -c --color, -e --errexit, -g --chgexit, -p --precise, -t --no-title, -w --no-wrap, -x --exec]
  options: {-d --differences: text?, -q --equexit: text, -n --interval: text}
  operands: [shell-words]
  cases:
    - {with: [-x], operands: [command]}

xargs:
  syntax: gnu
  flags: [-0 --null, -o --open-tty, -p --interactive, -r --no-run-if-empty, --show-limits, -t --verbose, -x --exit]
  options:
    {-a --arg-file: read, -d --delimiter: text, -n --max-args: text, -P --max-procs: text, --process-slot-var: text,
     -s --max-chars: text, -I: text, -L: text, -E: text, -J: text, -R: text, -S: text, -i --replace: text?,
     -l --max-lines: text?, -e --eof: text?}
  operands: [command]

parallel:
  flags:
    [-0 --null, -k --keep-order, -q --quote, -X, -m, -u --ungroup, -v, --bar, --eta, --progress, --tag, --pipe,
     --dry-run, --line-buffer, --will-cite, -r --no-run-if-empty]
  options:
    {-S --sshlogin: host, -a --arg-file: read, --joblog: write, --results: write, -j -P --jobs --max-procs: text,
     -n --max-args: text, -N: text, -L: text, -I: text, -d --delimiter: text, -C --colsep: text, --halt: text,
     --timeout: text, --delay: text, --retries: text, --block: text, --env: text}
  operands: [command]

entr:
  flags: [-a, -c, -d, -n, -p, -r, -s, -z]
  operands: [command]
  cases:
    - {with: [-s], operands: [shell]}

watchexec:
  flags: [-r --restart, -p --postpone]
  options:
    {-c --clear: text?, -w --watch: text, -e --exts: text, -f --filter: text, -i --ignore: text, -d --debounce: text,
     -s --signal: text, --shell: text}
  operands: [shell-words]

concurrently:
  flags: [-k --kill-others, -r --raw, --kill-others-on-fail]
  options: {-n --names: text, -c --prefix-colors: text, -p --prefix: text, -s --success: text, -m --max-processes: text}
  operands: [shell...]

hyperfine:
  flags: [-N, -i --ignore-failure, --show-output]
  options:
    {-L --parameter-list: text text, -p --prepare: shell, -s --setup: shell, -c --cleanup: shell, --export-json: write,
     --export-csv: write, --export-markdown: write, -w --warmup: text, -r --runs: text, -m --min-runs: text,
     -M --max-runs: text, -n --command-name: text, -S --shell: text, -u --time-unit: text, --style: text}
  operands: [shell...]

script:
  syntax: gnu
  flags: [-a --append, -e --return, -f --flush, --force, -q --quiet]
  options:
    {-I --log-in: write, -O --log-out: write, -B --log-io: write, -T --log-timing: write, -c --command: shell,
     -t --timing: text?, -m --logging-format: text, -E --echo: text, -o --output-limit: text}
  operands: [write, command]

strace:
  also: [ltrace]
  syntax: gnu
  flags: [-f --follow-forks, -c --summary-only, -C, -t, -T, -r, -v, -x, -y, -q, -i, -k, -z, -Z]
  options:
    {-E --env: env, -o --output: write, -O: text, -U: text, -e: text, -p --attach: text, -s --string-limit: text,
     -u --user: text, -P --trace-path: text, -a: text, -b: text, -I: text, -S: text, -X: text, --trace: text}
  operands: [command]

valgrind: {flags: [-q --quiet, -v --verbose], options: {--log-file: write?}, operands: [command]}

perf:
  subcommands:
    stat:
      also: [record, trace]
      flags: [-a --all-cpus, -g, -d --detailed]
      options:
        {-o --output: write, -e --event: text, -p --pid: text, -r --repeat: text, -F --freq: text, -C --cpu: text,
         -x --field-separator: text, --call-graph: text}
      operands: [command]

chroot:
  syntax: gnu
  remote: true
  flags: [--skip-chdir]
  options: {--groups: text, --userspec: text}
  operands: [text, command]
  stdin: shell

nsenter:
  syntax: gnu
  remote: true
  flags: [-a --all, -F --no-fork]
  options:
    {-t --target: text, -S --setuid: text, -G --setgid: text, -m --mount: text?, -u --uts: text?, -i --ipc: text?,
     -n --net: text?, -p --pid: text?, -U --user: text?, -C --cgroup: text?, -r --root: text?, -w --wd: text?}
  operands: [command]
  stdin: shell

systemd-run:
  syntax: gnu
  flags: [--user, --system, --scope, -t --pty, -P --pipe, -q --quiet, --wait, -G --collect, -d --same-dir]
  options:
    {-H --host: host, -E --setenv: env, --working-directory: directory, -M --machine: text, --service-type: text,
     --nice: text, --on-boot: text, --timer-property: text, -u --unit: text, -p --property: text, --description: text,
     --slice: text, --uid: text, --gid: text, --on-active: text, --on-calendar: text}
  operands: [command]

at:
  also: [batch]
  flags: [-m, -l, -d, -r, -c]
  options: {-f: script, -q: text, -t: text}
  stdin: shell
  cases:
    - {with: [-l -d -r -c], stdin: text}

direnv:
  subcommands:
    exec: {operands: [text, command]}

dotenv:
  flags: [-o --override]
  options: {-e: read, -f --file: read, -v: env, -c: text, -p: text}
  operands: [command]
  always: {.env: read}
  cases:
    - {with: [-e -f], always: {}}
  subcommands:
    run:
      operands: [command]
      always: {.env: read}
      cases:
        - {with: [-e -f], always: {}}

aws-vault:
  options: {--backend: text, --prompt: text}
  subcommands:
    exec:
      flags: [-n --no-session, -s --server, --ecs-server, --ec2-server, -j --json]
      options: {-d --duration: text, --region: text, -t --mfa-token: text}
      operands: [fact:env.AWS_PROFILE, command]

op:
  subcommands:
    run: {flags: [--no-masking], options: {--env-file: read, --account: text}, operands: [command]}

doppler:
  subcommands:
    run: {options: {--command: shell, -p --project: text, -c --config: text, -t --token: text}, operands: [command]}

chamber:
  subcommands:
    exec: {options: {--: command}}

saml2aws:
  options: {-a --idp-account: text}
  subcommands:
    exec: {options: {--exec-profile: fact:env.AWS_PROFILE, -p --profile: text}, operands: [command]}

kubie:
  subcommands:
    exec: {flags: [-e --exit-early], operands: [fact:kube.context, fact:kube.namespace, command]}

mise:
  subcommands:
    exec:
      aliases: [x]
      options: {-C --cd: directory, -c --command: shell, -j --jobs: text, --: command}

devbox:
  subcommands:
    run: {flags: [--pure], options: {-c --config: text, -e --env: env}, operands: [command]}

nix:
  subcommands:
    develop: {also: [shell], options: {-c --command: command}}

infisical:
  subcommands:
    run: {options: {-c --command: shell, -e --env: text, --path: text, --projectId: text}, operands: [command]}

dotenvx:
  options: {-f --env-file: read, -e --env: env}
  subcommands:
    run: &dotenvx-run
      operands: [command]
      always: {.env: read}
      cases:
        - {with: [-f], always: {}}
    get: {<<: *dotenvx-run, operands: [text...]}

tsh:
  options: {--proxy: host, --user: text, -l --login: text, -i --identity: text}
  operands: [program?, text...]
  subcommands:
    ssh: {remote: true, operands: [text, shell-words]}
    ls: {also: [env, join, play]}

coverage:
  subcommands:
    run:
      flags: [-a --append, --branch, -p --parallel-mode]
      options: {-m --module: command, --source: text, --include: text, --omit: text, --rcfile: read}
      operands: [python-file?, argument...]

asdf:
  also: [pyenv, rbenv, nodenv]
  subcommands:
    exec: {operands: [command]}

nvm:
  subcommands:
    exec: {flags: [--silent], operands: [text, command]}

fnm:
  subcommands:
    exec: {options: {--using: text}, operands: [command]}

volta:
  subcommands:
    run: {options: {--node: text, --npm: text, --pnpm: text, --yarn: text, --env: env}, operands: [command]}

rustup:
  subcommands:
    run: {flags: [--install], operands: [text, command]}

nix-shell: {flags: [-p --packages, --pure], options: {--run: shell, --command: shell, -A --attr: text, -I: text}}

tmux:
  optionsBeforeSubcommand: true
  flags: ["-2", -u, -v]
  options: {-f: read, -c: shell, -L: text, -S: text}
  subcommands:
    new-session:
      aliases: [new]
      flags: [-d, -A, -D, -P]
      options: {-c: directory, -e: env, -s: text, -n: text, -t: text, -x: text, -y: text, -F: text}
      operands: [shell-words]
    new-window:
      aliases: [neww]
      also: [split-window, splitw, respawn-pane, respawn-window]
      flags: [-d, -h, -v, -k, -P, -a, -b]
      options: {-c: directory, -e: env, -t: text, -n: text, -l: text, -p: text, -F: text}
      operands: [shell-words]
    run-shell: {aliases: [run], flags: [-b], options: {-t: text, -d: text}, operands: [shell]}
    # The keys usually go to a shell.
    send-keys: {aliases: [send], flags: [-l, -R], options: {-t: text, -N: text}, operands: [shell...]}

screen:
  flags: [-d, -m, -D, -L, -r, -x, -X]
  options: {-S: text, -t: text, -p: text, -c: text, -T: text}
  operands: [command]
  cases:
    - {with: [-r -x -X], operands: [text...]}
