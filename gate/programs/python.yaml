# Python's package managers and tools. An index is reached only when the command names it.

pip:
  environment: &pip-index {PIP_INDEX_URL: host, PIP_EXTRA_INDEX_URL: host, PIP_FIND_LINKS: url, PIP_PROXY: host}
  aliases: [pip2, pip3, pip3.8, pip3.9, pip3.10, pip3.11, pip3.12, pip3.13, pip3.14]
  flags: [-q --quiet, -v --verbose, --isolated, --no-cache-dir, --no-input, --disable-pip-version-check]
  options:
    {--proxy: host, --trusted-host: host, --log: write, --python: text, --retries: text, --timeout: text, --cert: text,
     --client-cert: text, --cache-dir: text}
  subcommands:
    install:
      flags:
        [-U --upgrade, --user, --pre, --no-deps, --no-index, --force-reinstall, -I --ignore-installed,
         --break-system-packages, --dry-run, --require-hashes, --no-build-isolation]
      options:
        {-t --target: write, --prefix: write, --root: write, --report: write, -i --index-url: host,
         --extra-index-url: host, -f --find-links: source, -r --requirement --requirements: source,
         -c --constraint --constraints: source, -e --editable: url, --platform: text, --python-version: text,
         --only-binary: text, --no-binary: text, --root-user-action: text, --use-feature: text,
         --upgrade-strategy: text, -C --config-settings: text, --progress-bar: text}
      operands: [url...]
    download:
      also: [wheel]
      flags: [--no-deps, --pre]
      options:
        {-d --dest: write, -w --wheel-dir: write, -i --index-url: host, --extra-index-url: host,
         -f --find-links: source, -r --requirement --requirements: source, -c --constraint --constraints: source,
         -e --editable: url, --platform: text, --python-version: text, --only-binary: text, --no-binary: text}
      operands: [url...]
    uninstall: {flags: [-y --yes], options: {-r --requirement: source}}
    config:
      subcommands:
        set:
          subcommands:
            global.index-url: {also: [global.extra-index-url], operands: [host]}

pip-compile:
  environment: *pip-index
  flags: [-U --upgrade, --generate-hashes]
  options:
    {-i --index-url: host, --extra-index-url: host, -o --output-file: write, -P --upgrade-package: text, --extra: text}
  operands: [read...]

pipx:
  environment: *pip-index
  options: {-i --index-url: host, --python: text, --pip-args: text}
  subcommands:
    install: {flags: [-f --force, -e --editable], operands: [url...]}
    run: {flags: [--no-cache], options: {--spec: url}, operands: [command]}

uv:
  environment: &uv-index
    {UV_INDEX_URL: host, UV_DEFAULT_INDEX: host, UV_EXTRA_INDEX_URL: host, UV_INDEX: url, UV_FIND_LINKS: url}
  flags:
    [--frozen, --locked, --dev, --no-dev, --all-extras, --all-groups, --all-packages, --no-sync, --no-project, --active,
     --dry-run, -q --quiet, -v --verbose, -n --no-cache, --offline, --isolated, -U --upgrade, --refresh, --native-tls]
  options:
    {-i --index-url: host, --default-index: host, --extra-index-url: host, --index: url, -w --with: url,
     -f --find-links: source, --directory: directory, --config-file: read, --with-requirements: read, --env-file: read,
     --no-extra: text, --extra: text, --group: text, --only-group: text, --no-group: text, --package: text,
     -p --python: text, --project: text, --cache-dir: text, --color: text, -P --upgrade-package: text,
     --with-editable: text, --index-strategy: text, -C --config-setting: text, --link-mode: text,
     --python-platform: text, --reinstall-package: text, --refresh-package: text, --keyring-provider: text,
     --allow-insecure-host: text, --overrides: text, --prerelease: text, --resolution: text, --exclude-newer: text}
  subcommands:
    run: {flags: [-m --module, -s --script, --exact, --no-editable], operands: [command]}
    add:
      also: [remove]
      flags: [--editable]
      options: {-r --requirements: read, --optional: text, --branch: text, --tag: text, --rev: text}
      operands: [url...]
      always: {pyproject.toml: write, uv.lock: write}
    lock:
      flags: [--check]
      always: {uv.lock: write}
      cases:
        - {with: [--check --locked --frozen --dry-run], always: {}}
    sync:
      always: {uv.lock: write, .venv: write}
      cases:
        - {with: [--locked --frozen], always: {.venv: write}}
        - {with: [--dry-run], always: {}}
    venv: {flags: [--seed, --clear], operands: [write...], defaultOperand: .venv}
    pip:
      subcommands:
        install:
          also: [sync, uninstall]
          flags: [--system, --no-deps, --break-system-packages]
          options:
            {-t --target: write, --prefix: write, -r --requirement --requirements: source,
             -c --constraint --constraints: source, -e --editable: url}
          operands: [url...]
        compile: {options: {-o --output-file: write}, operands: [read...]}
    export: {options: {-o --output-file: write, --format: text}}
    build: {flags: [--sdist, --wheel], options: {-o --out-dir: write}}
    publish:
      options: {--publish-url: host, --check-url: host, -u --username: text, -p --password: text, -t --token: text}
      operands: [read...]
    tool:
      subcommands:
        run: {options: {--from: url}, operands: [command]}
        install: {flags: [--force], options: {--from: url}, operands: [url]}

uvx:
  environment: *uv-index
  flags: [-q --quiet, -v --verbose, -n --no-cache, --offline, --isolated, -U --upgrade, --refresh, --native-tls]
  options:
    {--from: url, -i --index-url: host, --default-index: host, --extra-index-url: host, --index: url, -w --with: url,
     -f --find-links: source, --directory: directory, --config-file: read, --with-requirements: read, --env-file: read,
     -p --python: text, --project: text, --cache-dir: text, --color: text, -P --upgrade-package: text,
     --with-editable: text, --index-strategy: text, -C --config-setting: text, --link-mode: text,
     --python-platform: text, --reinstall-package: text, --refresh-package: text, --keyring-provider: text,
     --allow-insecure-host: text, --overrides: text, --prerelease: text, --resolution: text, --exclude-newer: text}
  operands: [command]

poetry:
  flags: [-q --quiet, -v --verbose, -n --no-interaction, --no-ansi, --dry-run]
  options: {-C --directory: directory, -P --project: text}
  subcommands:
    run: {operands: [command]}
    add:
      also: [remove]
      flags: [-D --dev, -e --editable, --lock]
      options: {-G --group: text, -E --extras: text, --source: text, --python: text}
      operands: [url...]
      always: {pyproject.toml: write, poetry.lock: write}
      cases:
        - {with: [--dry-run], always: {}}
    lock:
      also: [update, install]
      flags: [--no-root, --no-update]
      options: {--with: text, --without: text, --only: text, -E --extras: text}
      always: {poetry.lock: write}
      cases:
        - {with: [--dry-run], always: {}}
    export: {flags: [--without-hashes], options: {-o --output: write, -f --format: text}}
    publish:
      flags: [--build, --skip-existing]
      options: {-r --repository: text, -u --username: text, -p --password: text}
    source:
      subcommands:
        add: {options: {-p --priority: text}, operands: [text, host?]}

pipenv:
  flags: [-d --dev, --deploy, --system]
  options: {--pypi-mirror: host, -i --index: host, --python: text}
  subcommands:
    run: {operands: [command]}
    install:
      also: [uninstall, update, lock]
      options: {-r --requirements: read}
      operands: [url...]
      always: {Pipfile.lock: write}

pdm:
  subcommands:
    run: {operands: [command]}
    add:
      also: [remove, update, lock]
      flags: [-d --dev]
      options: {-G --group: text}
      operands: [url...]
      always: {pdm.lock: write}

hatch:
  also: [rye, pixi]
  options: {-e --env --environment: text}
  subcommands:
    run: {operands: [command]}

conda:
  also: [mamba, micromamba]
  flags: [-y --yes, -q --quiet, --all]
  options: {-c --channel: url, -f --file: read, -n --name: text, -p --prefix: text}
  subcommands:
    run: {flags: [--no-capture-output, --live-stream], options: {--cwd: directory}, operands: [command]}
    remove: {aliases: [uninstall]}

twine:
  subcommands:
    upload:
      flags: [--skip-existing, --non-interactive, --verbose, -s --sign]
      options:
        {--repository-url: host, -r --repository: text, -u --username: text, -p --password: text, --config-file: text}
      operands: [read...]

black:
  also: [isort]
  flags: [--check --check-only, --diff, -q --quiet]
  options:
    {--config: read, -l --line-length: text, -t --target-version: text, -c --code: text, --exclude: text,
     --include: text, --profile: text}
  operands: [edit...]
  always: &python-files {'*.py': include}
  cases:
    - {with: [--check --diff], operands: [read...]}

ruff:
  flags: [-q --quiet, --diff]
  options: {--config: text, --exclude: text, --line-length: text, --target-version: text}
  subcommands:
    check:
      always: *python-files
      flags: [--fix, --unsafe-fixes]
      options: {-o --output-file: write, --select: text, --ignore: text, --extend-select: text, --output-format: text}
      operands: [read...]
      cases:
        - {with: [--fix], operands: [edit...]}
    format:
      always: *python-files
      flags: [--check]
      operands: [edit...]
      cases:
        - {with: [--check --diff], operands: [read...]}

pytest:
  aliases: [py.test]
  flags: [-x --exitfirst, -v --verbose, -q --quiet, -s, --lf --last-failed]
  options:
    {--junitxml --junit-xml: write, --basetemp: write, -k: text, -m: text, -n: text, -p: text, -c: text, -o: text,
     -W: text, -r: text, --tb: text, --maxfail: text, --ignore: text, --deselect: text, --rootdir: text,
     --durations: text, --cov-report: text, --timeout: text, --cov: text?}
