# Build tools, compilers, and the package managers of other languages. What a build file runs is not followed.

make:
  aliases: [gmake]
  syntax: gnu
  flags:
    [-b -m, -B --always-make, -d, -e --environment-overrides, -i --ignore-errors, -k --keep-going,
     -L --check-symlink-times, -n --just-print --dry-run --recon, -p --print-data-base, -q --question,
     -r --no-builtin-rules, -R --no-builtin-variables, -s --silent --quiet, --no-silent, -S --no-keep-going --stop,
     -t --touch, --trace, -w --print-directory, --no-print-directory, --warn-undefined-variables]
  options:
    {-C --directory: directory, -f --file --makefile: read, --debug: text?, -E --eval: text, -I --include-dir: text,
     -j --jobs: text?, -l --load-average --max-load: text?, -o --old-file --assume-old: text, -O --output-sync: text?,
     -W --what-if --new-file --assume-new: text}

just:
  flags: [-n --dry-run, -l --list]
  options: {-f --justfile: read, -E --dotenv-path: read, -d --working-directory: directory, --set: text text}

cmake:
  options:
    {-B: write, --build: write, --prefix: write, -C: read, -P: read, -S: text, -G: text, -D: text, -U: text, -T: text,
     -A: text, --preset: text, --target: text, --config: text, -j --parallel: text}

ninja: {flags: [-n, -v], options: {-C: directory, -f: read, -j: text, -k: text, -l: text, -t: text, -d: text}}

cc:
  also: [gcc, g++, c++, clang, clang++]
  flags: [-c, -S, -E, -w, -v]
  options:
    {-o: write, -I: text, -L: text, -l: text, -D: text, -U: text, -x: text, -O: text?, -W: text?, -f: text?, -m: text?,
     -g: text?, -s: text?, -p: text?}
  operands: [read...]

protoc:
  options: {"--*_out": write, -o: write, -I --proto_path: text}
  operands: [read...]

rustc:
  flags: [-O, -g, --test]
  options:
    {-o: write, --out-dir: write, --edition: text, --crate-type: text, --crate-name: text, --target: text, --emit: text,
     --cfg: text, --extern: text, --explain: text, --print: text, -C: text, -L: text, -l: text, -A: text, -W: text,
     -D: text}
  operands: [read?]

cargo:
  environment: {CARGO_REGISTRIES_*_INDEX: host, CARGO_HTTP_PROXY: host}
  flags:
    [-q --quiet, -v --verbose, --locked, --frozen, --offline, -r --release, --workspace, --all-features,
     --no-default-features, --all-targets, --dry-run]
  options:
    {-C: directory, --index: host, --git: url, --target-dir: write, --manifest-path: read, -p --package: text,
     -F --features: text, -j --jobs: text, -Z: text, --bin: text, --example: text, --test: text, --bench: text,
     --exclude: text, --target: text, --profile: text, --config: text, --color: text, --message-format: text,
     --registry: text, --token: text, --branch: text, --tag: text, --rev: text, --path: text}
  subcommands:
    build: {aliases: [b]}
    check: {aliases: [c]}
    test: {aliases: [t]}
    run: {aliases: [r]}
    doc: {aliases: [d]}
    bench: {}
    clippy: {}
    clean: {}
    add:
      flags: [--dev, --build]
      options: {--rename: text}
      always: {Cargo.toml: write, Cargo.lock: write}
      cases:
        - {with: [--dry-run], always: {}}
    remove:
      aliases: [rm]
      flags: [--dev, --build]
      options: {--rename: text}
      always: {Cargo.toml: write, Cargo.lock: write}
      cases:
        - {with: [--dry-run], always: {}}
    update:
      also: [generate-lockfile]
      options: {--precise: text}
      always: {Cargo.lock: write}
      cases:
        - {with: [--dry-run], always: {}}
    new:
      also: [init]
      flags: [--bin, --lib]
      options: {--name: text, --edition: text, --vcs: text}
      operands: [write?]
    install: {flags: [-f --force], options: {--root: write, --version: text}}
    publish: {flags: [-n --dry-run, --allow-dirty, --no-verify]}
    yank: {flags: [--undo], options: {--version --vers: text}}

rustfmt:
  flags: [--check]
  options: {--edition: text, --config: text, --config-path: text, --emit: text}
  operands: [edit...]
  cases:
    - {with: [--check], operands: [read...]}

go:
  environment: {GOPROXY: url}
  syntax: go
  flags: [-v, -x, -n, -race]
  options: {-C: directory, -tags: text, -ldflags: text, -gcflags: text, -mod: text, -p: text}
  subcommands:
    build: {options: {-o: write}}
    test:
      flags: [-short, -cover, -json, -c]
      options:
        {-o: write, -coverprofile: write, -cpuprofile: write, -memprofile: write, -run: text, -skip: text, -bench: text,
         -count: text, -timeout: text, -parallel: text, -coverpkg: text, -covermode: text}
    get: {flags: [-u, -t], operands: [module...], always: {go.mod: write, go.sum: write}}
    install: {operands: [module...]}
    run: {operands: [module, text...]}
    mod:
      subcommands:
        tidy:
          flags: [-diff]
          always: {go.mod: write, go.sum: write}
          cases:
            - {with: [-diff], always: {}}
        init: {also: [edit], always: {go.mod: write}}
        vendor: {always: {vendor: write}}
    env: {flags: [-w, -u, -json], operands: [text...], prefixes: {GOPROXY=: url}}

gofmt:
  also: [goimports, gofumpt]
  syntax: go
  flags: [-w, -l, -d, -s]
  options: {-r: text, -local: text}
  always: {'*.go': include}
  operands: [read...]
  cases:
    - {with: [-w], operands: [edit...]}

gem:
  options: {-s --source: host, --host: host, -p --http-proxy: host, -v --version: text, -k --key: text, --otp: text}
  subcommands:
    install:
      aliases: [i]
      flags: [-N --no-document, --user-install]
      options: {-i --install-dir: write, -n --bindir: write}
    push: {operands: [read]}
    sources: {options: {-a --add: host}}

bundle:
  aliases: [bundler]
  flags: [-V --verbose, -v --version, -h --help]
  options: {--gemfile: text, -r --retry: text}
  defaultSubcommand: install
  subcommands:
    exec: {aliases: [e], operands: [command]}
    add:
      also: [remove]
      options: {-s --source: host, --git: url, -g --group: text, -v --version: text}
      always: {Gemfile: write, Gemfile.lock: write}
    install:
      aliases: [i]
      also: [update, lock]
      flags: [--deployment, --frozen, --local]
      options: {-s --source: host, --git: url, --path: write, -j --jobs: text, -g --group: text, --without: text}
      always: {Gemfile.lock: write}
      cases:
        - {with: [--deployment --frozen -v -h], always: {}}

composer:
  flags: [-n --no-interaction, -q --quiet, --dev, --no-dev, --dry-run, --no-scripts]
  options: {-d --working-dir: directory, --repository: url}
  subcommands:
    install: {aliases: [i], always: {vendor: write}}
    update:
      aliases: [u, upgrade]
      always: {composer.lock: write, vendor: write}
      cases:
        - {with: [--dry-run], always: {}}
    require:
      aliases: [r]
      always: {composer.lock: write, vendor: write}
      cases:
        - {with: [--dry-run], always: {}}
    remove:
      aliases: [rm]
      always: {composer.lock: write, vendor: write}
      cases:
        - {with: [--dry-run], always: {}}
    exec: {operands: [command]}

mvn:
  aliases: [mvnw]
  flags:
    [-B --batch-mode, -q --quiet, -o --offline, -U --update-snapshots, -X --debug, -e --errors, -am --also-make,
     -ntp --no-transfer-progress]
  options:
    {-f --file: read, -l --log-file: write, -D --define: text, -P --activate-profiles: text, -T --threads: text,
     -pl --projects: text, -rf --resume-from: text, -s --settings: text}

gradle:
  aliases: [gradlew]
  flags:
    [-q --quiet, -i --info, -s --stacktrace, -m --dry-run, --offline, --no-daemon, --refresh-dependencies,
     --write-locks]
  options:
    {-p --project-dir: directory, -b --build-file: read, -I --init-script: read, -D --system-prop: text,
     -P --project-prop: text, -x --exclude-task: text, --tests: text, --console: text}

dotnet:
  flags: [--no-restore, --no-build]
  options:
    {-s --source: url, -o --output: write, -c --configuration: text, -f --framework: text, -r --runtime: text,
     -v --verbosity: text, -k --api-key: text, --project: text, --filter: text}

shellcheck:
  also: [yamllint, actionlint, hadolint]
  flags: [-x --external-sources]
  options: {-e --exclude: text, -f --format: text, -s --shell: text, -S --severity: text, -c: text, -d: text}
  operands: [read...]

clang-format:
  syntax: go
  flags: [-i, -n -dry-run]
  options: {-style: text}
  operands: [read...]
  cases:
    - {with: [-i], operands: [edit...]}

shfmt:
  syntax: go
  flags: [-w -write, -d -diff, -l -list, -s -simplify, -ci]
  options: {-i -indent: text, -ln: text}
  operands: [read...]
  cases:
    - {with: [-w], operands: [edit...]}
