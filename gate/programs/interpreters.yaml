# Interpreters. Code on the command line or on standard input is followed; a file of code is read.

# `-m pip` and `-m pytest` are taken as running those programs.
python:
  aliases:
    [python2, python2.7, python3, python3.6, python3.7, python3.8, python3.9, python3.10, python3.11, python3.12,
     python3.13, python3.14, python3.15]
  also: [pypy, pypy3, ipython, py]
  flags: [-B, -b, -d, -E, -I, -i, -O, -q, -s, -S, -u, -v, -x, -P, -V --version, -h --help]
  options: {-c: python, -m: command, -W: text, -X: text, --check-hash-based-pycs: text}
  operands: [python-file?, argument...]
  stdin: python
  cases:
    - {with: [-c], operands: [argument...]}
    - {with: [-V -h], stdin: text}

json.tool:
  flags: [--sort-keys, --compact, --no-ensure-ascii, --json-lines, --tab]
  options: {--indent: text}
  operands: [read?, write?]

venv:
  also: [virtualenv]
  flags: [--clear, --upgrade, --copies, --system-site-packages, --without-pip, --upgrade-deps]
  options: {--prompt: text, -p --python: text}
  operands: [write...]

node:
  aliases: [nodejs]
  also: [tsx, ts-node]
  flags:
    [-p --print, -c --check, -i --interactive, --test, --watch, --no-warnings, --enable-source-maps, --trace-warnings,
     --experimental-strip-types, --experimental-vm-modules, -v --version, -h --help]
  options:
    {-e --eval: javascript, --env-file: read, --env-file-if-exists: read, --disable-warning: text,
     --unhandled-rejections: text, --dns-result-order: text, --experimental-default-type: text, --allow-fs-read: text,
     --allow-fs-write: text, --test-concurrency: text, --test-timeout: text, -r --require: text, --import: text,
     --loader --experimental-loader: text, --input-type: text, -C --conditions: text, --run: text, --title: text,
     --watch-path: text, --test-name-pattern: text, --test-reporter: text, --inspect: text?, --inspect-brk: text?,
     --max-old-space-size: text?}
  operands: [javascript-file?, argument...]
  stdin: javascript
  cases:
    - {with: [-p], operands: [javascript, argument...]}
    - {with: [-e], operands: [argument...]}
    - {with: [-c --test], operands: [read...], stdin: text}
    - {with: [-v -h --run], stdin: text}

deno:
  flags: [-A --allow-all, -q --quiet, -p --print, --watch, --no-check]
  options:
    {--env-file: read?, -c --config: read, --import-map: read, -R --allow-read: text?, -W --allow-write: text?,
     -N --allow-net: text?, -E --allow-env: text?, --allow-run: text?}
  operands: [javascript-file?, argument...]
  subcommands:
    run: {operands: [javascript-file, argument...], stdin: javascript}
    eval: {operands: [javascript, argument...]}
    install: {aliases: [i], always: {deno.lock: write}}
    add: {always: {deno.lock: write}}
    remove: {always: {deno.lock: write}}
    task: {options: {--cwd: directory}}
    test: {also: [check, lint], operands: [read...]}
    fmt:
      flags: [--check]
      operands: [edit...]
      cases:
        - {with: [--check], operands: [read...]}

# `-l` and `-0` take only digits, so that `-lane` and `-0777pe` are clusters.
perl:
  flags: [-n, -p, -a, -l, -w, -W, -s, -t, -T, -c, -u, -U, -v, "-0", "-1", "-2", "-3", "-4", "-5", "-6", "-7"]
  options:
    {-e: perl, -E: perl, -I: text, -i: text?, -M: text?, -m: text?, -F: text?, -C: text?, -x: text?, -V: text?,
     -d: text?, -D: text?}
  operands: [perl-file?, argument...]
  stdin: perl
  prints: edited
  cases:
    - {with: [-e -E], operands: [argument...]}
    - {with: [-n -p -a -F], operands: [perl-file, read...]}
    - {with: [-n -p -a -F, -e -E], operands: [read...]}
    - {with: [-i], operands: [perl-file, edit...]}
    - {with: [-i, -e -E], operands: [edit...]}
    - {with: [-c], operands: [read...], stdin: text}
    - {with: [-v -V], stdin: text}

ruby:
  flags: [-n, -p, -a, -l, -w, -s, -c, -d, -v --version, "-0", "-7"]
  options: {-e: ruby, -C: directory, -I: text, -r: text, -E: text, -i: text?, -F: text?, -W: text?, -x: text?}
  operands: [ruby-file?, argument...]
  stdin: ruby
  cases:
    - {with: [-e], operands: [argument...]}
    - {with: [-n -p], operands: [ruby-file, read...]}
    - {with: [-n -p, -e], operands: [read...]}
    - {with: [-i], operands: [ruby-file, edit...]}
    - {with: [-i, -e], operands: [edit...]}
    - {with: [-c], operands: [read...], stdin: text}
    - {with: [-v], stdin: text}

php:
  flags: [-l, -a, -n, -v --version, -i, -m, --ini]
  options: {-f --file: php-file, -r --run: php, -B: php, -R: php, -E: php, -d: text, -c: text, -S: text, -t: text}
  operands: [php-file?, argument...]
  stdin: php
  cases:
    - {with: [-r -f -R], operands: [argument...]}
    - {with: [-l], operands: [read...], stdin: text}
    - {with: [-v -i -m -S --ini], stdin: text}

Rscript:
  also: [lua, luajit, julia]
  flags: [--vanilla]
  options: {-e: text}
  operands: [read?, argument...]
  cases:
    - {with: [-e], operands: [argument...]}
