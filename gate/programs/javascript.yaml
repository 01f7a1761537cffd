# JavaScript's package managers and tools. A registry is reached only when the command names it.

npm:
  flags:
    [-g --global, -D --save-dev, -S --save, -E --save-exact, -O --save-optional, -P --save-prod, --no-save, -f --force,
     -y --yes, -s --silent, -q --quiet, --json, --dry-run, --ignore-scripts, --legacy-peer-deps, --no-audit, --no-fund,
     --no-package-lock, --package-lock-only, --production, --workspaces, --if-present, --offline, --prefer-offline,
     --provenance]
  options:
    {--registry: host, --proxy: host, --https-proxy: host, -C --prefix: directory, -w --workspace: text, --omit: text,
     --include: text, --tag: text, --access: text, --otp: text, --loglevel: text, --cache: text, --userconfig: text,
     --location: text, --depth: text, --audit-level: text, --scope: text, --@*:registry: host}
  environment: &npm-registry {npm_config_registry: host, NPM_CONFIG_REGISTRY: host, npm_config_@*:registry: host}
  subcommands:
    install:
      aliases: [i, add, in, ins, inst, insta, instal, isnt, isnta, isntal, isntall]
      also: [install-test, it]
      operands: [url...]
      always: {package-lock.json: write, node_modules: write}
      cases:
        - {with: [--no-save --no-package-lock], always: {node_modules: write}}
        - {with: [-g --dry-run --location], always: {}}
    uninstall:
      aliases: [remove, rm, r, un, unlink]
      operands: [url...]
      always: {package-lock.json: write, node_modules: write}
      cases:
        - {with: [--no-save --no-package-lock], always: {node_modules: write}}
        - {with: [-g --dry-run --location], always: {}}
    update:
      aliases: [up, upgrade, udpate]
      operands: [url...]
      always: {package-lock.json: write, node_modules: write}
      cases:
        - {with: [--no-save --no-package-lock], always: {node_modules: write}}
        - {with: [-g --dry-run --location], always: {}}
    dedupe:
      aliases: [ddp]
      operands: [url...]
      always: {package-lock.json: write, node_modules: write}
      cases:
        - {with: [--no-save --no-package-lock], always: {node_modules: write}}
        - {with: [-g --dry-run --location], always: {}}
    prune:
      operands: [url...]
      always: {package-lock.json: write, node_modules: write}
      cases:
        - {with: [--no-save --no-package-lock], always: {node_modules: write}}
        - {with: [-g --dry-run --location], always: {}}
    ci: {aliases: [clean-install, ic, install-clean], always: {node_modules: write}}
    audit:
      subcommands:
        fix:
          always: {package-lock.json: write, node_modules: write}
          cases:
            - {with: [--dry-run], always: {}}
    version: {flags: [--no-git-tag-version], options: {-m --message: text, --preid: text}}
    run: {aliases: [run-script, rum, urn]}
    test: {aliases: [t, tst]}
    list: {aliases: [ls]}
    view: {aliases: [info, show, v]}
    publish: {aliases: [pu, pub, publ, publi, publis]}
    unpublish: {aliases: [unp, unpub]}
    owner: {aliases: [author]}
    deprecate: {}
    dist-tag: {aliases: [dist-tags]}
    login: {aliases: [adduser]}
    pack: {options: {--pack-destination: write}}
    config:
      aliases: [c]
      subcommands:
        set: &npm-set
          operands: [url...]
          prefixes: {registry=: host}
          always: &npmrc {~/.npmrc: write}
          cases: &project-npmrc
            - {with: [--location], always: {~/.npmrc: write, .npmrc: write}}
          subcommands:
            registry: {operands: [host], always: *npmrc, cases: *project-npmrc}
    set: *npm-set
    exec: {aliases: [x], flags: [--no], options: {-p --package: url, -c --call: shell}, operands: [command]}

npx:
  also: [pnpx, bunx]
  flags: [-y --yes, --no, --no-install, -q --quiet, --bun, --offline, --prefer-offline, --ignore-existing]
  options:
    {-p --package: url, -c --call: shell, --registry: host, --prefix: directory, -w --workspace: text, --cache: text,
     --@*:registry: host}
  environment: *npm-registry
  operands: [command]

corepack: {operands: [command]}

pnpm:
  flags:
    [-g --global, -D --save-dev --dev, -P --prod, -E --save-exact, -r --recursive, -w --workspace-root, -f --force,
     -s --silent, --frozen-lockfile, --no-frozen-lockfile, --lockfile-only, --ignore-scripts, --offline, --parallel,
     --if-present, --dry-run, --no-git-checks]
  options:
    {--registry: host, -C --dir: directory, -F --filter: text, --reporter: text, --loglevel: text, --tag: text,
     --access: text, --otp: text, --store-dir: text, --workspace-concurrency: text, --@*:registry: host}
  environment: *npm-registry
  operands: [program?, text...]
  subcommands:
    # Its own commands and usual scripts that share a name with a program.
    link: &not-a-program {also: [unlink, patch, env, watch, fmt, sync, open, look, tree, size, zip]}
    install:
      aliases: [i]
      operands: [url...]
      always: {pnpm-lock.yaml: write, node_modules: write}
      cases:
        - {with: [--frozen-lockfile], always: {node_modules: write}}
        - {with: [-g], always: {}}
    add: &pnpm-add
      operands: [url...]
      always: {pnpm-lock.yaml: write, node_modules: write}
      cases:
        - {with: [--frozen-lockfile], always: {node_modules: write}}
        - {with: [-g], always: {}}
    remove:
      aliases: [rm, uninstall, un]
      operands: [url...]
      always: {pnpm-lock.yaml: write, node_modules: write}
      cases:
        - {with: [--frozen-lockfile], always: {node_modules: write}}
        - {with: [-g], always: {}}
    update:
      aliases: [up, upgrade]
      operands: [url...]
      always: {pnpm-lock.yaml: write, node_modules: write}
      cases:
        - {with: [--frozen-lockfile], always: {node_modules: write}}
        - {with: [-g], always: {}}
    dedupe: *pnpm-add
    exec: &pnpm-exec
      flags: [-c --shell-mode]
      options: {--package: url}
      operands: [command]
      cases:
        - {with: [-c], operands: [shell-words]}
    dlx: *pnpm-exec
    run: {aliases: [run-script]}
    test: {aliases: [t]}
    list: {aliases: [ls]}
    publish: {}
    config:
      aliases: [c]
      subcommands:
        set: *npm-set

yarn:
  aliases: [yarnpkg]
  flags:
    [-v --version, -h --help, -D --dev, -P --peer, -E --exact, -W --ignore-workspace-root-check, -s --silent, --force,
     --frozen-lockfile, --immutable, --pure-lockfile, --ignore-scripts, --offline, --non-interactive]
  options:
    {--registry: host, --cwd: directory, --production: text?, --tag: text, --access: text, --otp: text,
     --network-timeout: text, --mode: text, --new-version: text, --cache-folder: text}
  environment:
    {npm_config_registry: host, NPM_CONFIG_REGISTRY: host, YARN_REGISTRY: host, YARN_NPM_REGISTRY_SERVER: host}
  operands: [program?, text...]
  defaultSubcommand: install
  subcommands:
    link: *not-a-program
    run: {operands: [program?, text...], subcommands: {link: *not-a-program}}
    workspace: {operands: [text, program?, text...]}
    install: &yarn-install
      operands: [url...]
      always: {yarn.lock: write, node_modules: write}
      cases:
        - {with: [--frozen-lockfile --immutable --pure-lockfile], always: {node_modules: write}}
        - {with: [-v -h], always: {}}
    add: *yarn-install
    remove: *yarn-install
    upgrade: *yarn-install
    up: *yarn-install
    dedupe: *yarn-install
    dlx: {flags: [-q --quiet], options: {-p --package: url}, operands: [command]}
    exec: {operands: [command]}
    config:
      subcommands:
        set:
          operands: [url...]
          always: &yarnrc {~/.yarnrc: write, .yarnrc.yml: write}
          subcommands:
            registry: {aliases: [npmRegistryServer], operands: [host], always: *yarnrc}

bun:
  environment: *npm-registry
  flags:
    [-g --global, -d -D --dev, -E --exact, -b --bun, --watch, --hot, --frozen-lockfile, --production, --dry-run,
     --no-save]
  options:
    {-e --eval: javascript, -p --print: javascript, --registry: host, --cwd: directory, --env-file: read,
     -F --filter: text, -r --preload: text, --tag: text, --access: text}
  operands: [javascript-file?, argument...]
  cases:
    - {with: [-e -p], operands: [argument...]}
  subcommands:
    install:
      aliases: [i]
      operands: [url...]
      always: {bun.lock: write, node_modules: write}
      cases:
        - {with: [--frozen-lockfile --no-save], always: {node_modules: write}}
        - {with: [-g --dry-run], always: {}}
    add:
      aliases: [a]
      operands: [url...]
      always: {bun.lock: write, node_modules: write}
      cases:
        - {with: [--frozen-lockfile --no-save], always: {node_modules: write}}
        - {with: [-g --dry-run], always: {}}
    remove:
      aliases: [rm]
      operands: [url...]
      always: {bun.lock: write, node_modules: write}
      cases:
        - {with: [--frozen-lockfile --no-save], always: {node_modules: write}}
        - {with: [-g --dry-run], always: {}}
    update:
      operands: [url...]
      always: {bun.lock: write, node_modules: write}
      cases:
        - {with: [--frozen-lockfile --no-save], always: {node_modules: write}}
        - {with: [-g --dry-run], always: {}}
    run: {operands: [javascript-file, argument...], stdin: javascript}
    x: {options: {-p --package: url}, operands: [command]}
    exec: {operands: [shell]}
    build:
      flags: [--minify, --compile]
      options: {--outdir: write, --outfile: write, --target: text, --format: text}
      operands: [read...]
    test: {}
    publish: {}

prettier:
  flags: [-w --write, -c --check, -l --list-different, -u --ignore-unknown]
  options:
    {--config: read, --ignore-path: read, --parser: text, --plugin: text, --log-level: text, --stdin-filepath: text,
     --print-width: text, --tab-width: text}
  operands: [read...]
  cases:
    - {with: [-w], operands: [edit...]}

eslint:
  also: [stylelint, markdownlint]
  flags: [--fix, --quiet, --cache]
  options:
    {-c --config: read, -o --output-file: write, --ext: text, -f --format: text, --max-warnings: text, --rule: text,
     --ignore-pattern: text}
  operands: [read...]
  cases:
    - {with: [--fix], operands: [edit...]}

tsc:
  flags: [--noEmit, -b --build, -w --watch]
  options:
    {-p --project: read, --outDir: write, --outFile: write, -t --target: text, -m --module: text, --lib: text,
     --moduleResolution: text, --jsx: text, --rootDir: text}
  operands: [read...]
