# Docker and its look-alikes. What runs in a container is `remote`.

docker:
  also: [podman, nerdctl]
  environment: {DOCKER_HOST: host}
  optionsBeforeSubcommand: true
  flags: [-D --debug, --tls, --tlsverify]
  options:
    {-c --context: fact:env.DOCKER_CONTEXT, -H --host: host, --config: text, -l --log-level: text, --tlscacert: text,
     --tlscert: text, --tlskey: text}
  subcommands:
    # After `--entrypoint sh`, a `-c` is the shell's.
    run: &docker-run
      also: [create]
      remote: true
      flags:
        [-d --detach, --init, -i --interactive, --no-healthcheck, --oom-kill-disable, --privileged, -P --publish-all,
         -q --quiet, --read-only, --rm, --sig-proxy, -t --tty, --use-api-socket]
      options:
        {--cidfile: write, -e --env: env, --env-file: read, --label-file: read, --mount: volume, -v --volume: volume,
         --add-host: text, --annotation: text, -a --attach: text, --blkio-weight: text, --blkio-weight-device: text,
         --cap-add: text, --cap-drop: text, --cgroup-parent: text, --cgroupns: text, --cpu-count: text,
         --cpu-percent: text, --cpu-period: text, --cpu-quota: text, --cpu-rt-period: text, --cpu-rt-runtime: text,
         -c --cpu-shares: text, --cpus: text, --cpuset-cpus: text, --cpuset-mems: text, --detach-keys: text,
         --device: text, --device-cgroup-rule: text, --device-read-bps: text, --device-read-iops: text,
         --device-write-bps: text, --device-write-iops: text, --dns: text, --dns-option --dns-opt: text,
         --dns-search: text, --domainname: text, --entrypoint: text, --expose: text, --gpus: text, --group-add: text,
         --health-cmd: text, --health-interval: text, --health-retries: text, --health-start-interval: text,
         --health-start-period: text, --health-timeout: text, -h --hostname: text, --io-maxbandwidth: text,
         --io-maxiops: text, --ip: text, --ip6: text, --ipc: text, --isolation: text, -l --label: text, --link: text,
         --link-local-ip: text, --log-driver: text, --log-opt: text, --mac-address: text, -m --memory: text,
         --memory-reservation: text, --memory-swap: text, --memory-swappiness: text, --name: text,
         --network --net: text, --network-alias --net-alias: text, --oom-score-adj: text, --pid: text,
         --pids-limit: text, --platform: text, -p --publish: text, --pull: text, --restart: text, --runtime: text,
         --security-opt: text, --shm-size: text, --stop-signal: text, --stop-timeout: text, --storage-opt: text,
         --sysctl: text, --tmpfs: text, --ulimit: text, -u --user: text, --userns: text, --uts: text,
         --volume-driver: text, --volumes-from: text, -w --workdir: text, --kernel-memory: text, --pod: text,
         --secret: text, --arch: text, --authfile: text, --uidmap: text, --gidmap: text}
      operands: [image, command]
      cases:
        - {with: [--entrypoint], options: {-c: shell}}
    exec: &docker-exec
      remote: true
      flags: [-d --detach, -i --interactive, --privileged, -t --tty]
      options: {-e --env: env, --env-file: read, --detach-keys: text, -u --user: text, -w --workdir: text}
      operands: [text, command]
    cp: {flags: [-a --archive, -L --follow-link, -q --quiet], operands: [remote-read, remote-destination], reach: tree}
    build: &docker-build
      flags: [--no-cache, --pull, --push, --load, -q --quiet, --rm, --force-rm]
      options:
        {-f --file: read, --iidfile: write, --metadata-file: write, --add-host: text, -m --memory: text,
         --shm-size: text, --ulimit: text, -t --tag: text, --build-arg: text, --target: text, --platform: text,
         --progress: text, --label: text, --network: text, --cache-from: text, --cache-to: text, --secret: source,
         --ssh: text, --builder: text, -o --output: text, --build-context: text}
      operands: [url]
    buildx:
      subcommands:
        build:
          aliases: [b]
          sameAs: build
          flags: [--no-cache, --pull, --push, --load, -q --quiet, --rm, --force-rm]
          options:
            {-f --file: read, --iidfile: write, --metadata-file: write, --add-host: text, -m --memory: text,
             --shm-size: text, --ulimit: text, -t --tag: text, --build-arg: text, --target: text, --platform: text,
             --progress: text, --label: text, --network: text, --cache-from: text, --cache-to: text, --secret: source,
             --ssh: text, --builder: text, -o --output: text, --build-context: text}
          operands: [url]
    pull: {flags: [-a --all-tags, -q --quiet], options: {--platform: text}, operands: [image]}
    push: {flags: [-a --all-tags, -q --quiet], options: {--platform: text}, operands: [image]}
    login: {flags: [--password-stdin], options: {-p --password: text, -u --username: text}, operands: [host?]}
    save: {options: {-o --output: write, --platform: text}}
    export: {options: {-o --output: write}}
    load: {flags: [-q --quiet], options: {-i --input: read, --platform: text}}
    import: {options: {-c --change: text, -m --message: text, --platform: text}, operands: [source, text?]}
    rm: {flags: [-f --force, -l --link, -v --volumes]}
    rmi: {flags: [-f --force, --no-prune], options: {--platform: text}}
    stop: {options: {-s --signal: text, -t --timeout: text}}
    kill: {options: {-s --signal: text}}
    restart: {options: {-s --signal: text, -t --timeout: text}}
    start:
      flags: [-a --attach, -i --interactive]
      options: {--checkpoint: text, --checkpoint-dir: text, --detach-keys: text}
    ps:
      flags: [-a --all, -l --latest, --no-trunc, -q --quiet, -s --size]
      options: {-f --filter: text, --format: text, -n --last: text}
    images: {flags: [-a --all, --digests, --no-trunc, -q --quiet, --tree], options: {-f --filter: text, --format: text}}
    logs: {flags: [--details, -f --follow, -t --timestamps], options: {--since: text, -n --tail: text, --until: text}}
    inspect: {flags: [-s --size], options: {-f --format: text, --type: text}}
    stats: {flags: [-a --all, --no-stream, --no-trunc], options: {--format: text}}
    container:
      sameAs: ''
      subcommands:
        run: *docker-run
        exec: *docker-exec
        cp:
          flags: [-a --archive, -L --follow-link, -q --quiet]
          operands: [remote-read, remote-destination]
          reach: tree
        rm: {aliases: [remove], sameAs: rm, flags: [-f --force, -l --link, -v --volumes]}
        ls:
          aliases: [list, ps]
          sameAs: ps
          flags: [-a --all, -l --latest, --no-trunc, -q --quiet, -s --size]
          options: {-f --filter: text, --format: text, -n --last: text}
        prune: {flags: [-f --force], options: {--filter: text}}
        stop: {options: {-s --signal: text, -t --timeout: text}}
        kill: {options: {-s --signal: text}}
    image:
      sameAs: ''
      subcommands:
        build: *docker-build
        pull: {flags: [-a --all-tags, -q --quiet], options: {--platform: text}, operands: [image]}
        push: {flags: [-a --all-tags, -q --quiet], options: {--platform: text}, operands: [image]}
        save: {options: {-o --output: write, --platform: text}}
        load: {flags: [-q --quiet], options: {-i --input: read, --platform: text}}
        rm: {aliases: [remove, rmi], sameAs: rmi, flags: [-f --force, --no-prune], options: {--platform: text}}
        ls:
          aliases: [list]
          sameAs: images
          flags: [-a --all, --digests, --no-trunc, -q --quiet, --tree]
          options: {-f --filter: text, --format: text}
        prune: {flags: [-a --all, -f --force], options: {--filter: text}}
    volume:
      subcommands:
        rm: {aliases: [remove], flags: [-f --force]}
        ls: {aliases: [list], flags: [--cluster, -q --quiet], options: {-f --filter: text, --format: text}}
        prune: {flags: [-a --all, -f --force], options: {--filter: text}}
    network:
      subcommands:
        rm: {aliases: [remove], flags: [-f --force]}
        ls: {aliases: [list], flags: [--no-trunc, -q --quiet], options: {-f --filter: text, --format: text}}
        prune: {flags: [-f --force], options: {--filter: text}}
    system:
      subcommands:
        prune: {flags: [-a --all, -f --force, --volumes], options: {--filter: text}}
    builder:
      subcommands:
        prune: {flags: [-a --all, -f --force, --volumes], options: {--filter: text}}
    context:
      subcommands:
        use: {operands: [set:env.DOCKER_CONTEXT]}
    compose:
      optionsBeforeSubcommand: true
      flags: [--dry-run, --compatibility]
      options:
        {-f --file: read, --env-file: read, -p --project-name: text, --profile: text, --project-directory: text,
         --ansi: text, --progress: text, --parallel: text}
      subcommands:
        exec: &docker-compose-exec
          remote: true
          flags: [-d --detach, -T --no-tty --no-TTY, -i --interactive, -t --tty, --privileged]
          options: {-e --env: env, -u --user: text, -w --workdir: text, --index: text}
          operands: [text, command]
        run: &docker-compose-run
          remote: true
          flags:
            [-d --detach, -T --no-tty --no-TTY, -i --interactive, -t --tty, --rm, --build, --no-deps,
             -P --service-ports, --use-aliases, --remove-orphans, -q --quiet, --quiet-pull]
          options:
            {-e --env: env, -v --volume: volume, --env-from-file: read, -u --user: text, -w --workdir: text,
             --name: text, --entrypoint: text, -l --label: text, -p --publish: text, --pull: text, --cap-add: text,
             --cap-drop: text, -c: text}
          operands: [service, command]
          cases:
            - {with: [--entrypoint], options: {-c: shell}}
        up: &docker-compose-up
          flags:
            [-d --detach, --build, --no-build, --force-recreate, --no-deps, --remove-orphans, --wait,
             -V --renew-anon-volumes, --abort-on-container-exit]
          options:
            {--attach: text, --no-attach: text, --scale: text, --pull: text, -t --timeout: text, --exit-code-from: text,
             --wait-timeout: text}
        down: {flags: [-v --volumes, --remove-orphans], options: {--rmi: text, -t --timeout: text}}
        rm: {flags: [-f --force, -s --stop, -v --volumes]}
        logs:
          flags: [-f --follow, -t --timestamps, --no-color]
          options: {-n --tail: text, --since: text, --until: text}
        cp: &docker-compose-cp
          flags: [-a --archive, -L --follow-link]
          options: {--index: text}
          operands: [remote-read, remote-destination]
          reach: tree
        config: {flags: [-q --quiet, --services], options: {-o --output: write, --format: text}}

docker-compose: &docker-compose
  sameAs: docker compose
  optionsBeforeSubcommand: true
  flags: [--dry-run, --compatibility]
  options:
    {-f --file: read, --env-file: read, -p --project-name: text, --profile: text, --project-directory: text,
     --ansi: text, --progress: text, --parallel: text}
  subcommands:
    exec: *docker-compose-exec
    run: *docker-compose-run
    up: *docker-compose-up
    down: {flags: [-v --volumes, --remove-orphans], options: {--rmi: text, -t --timeout: text}}
    rm: {flags: [-f --force, -s --stop, -v --volumes]}
    logs: {flags: [-f --follow, -t --timestamps, --no-color], options: {-n --tail: text, --since: text, --until: text}}
    cp: *docker-compose-cp
    config: {flags: [-q --quiet, --services], options: {-o --output: write, --format: text}}

podman-compose: {<<: *docker-compose, sameAs: podman compose}

skopeo:
  flags: [-a --all]
  options: {--src-creds: unprinted, --dest-creds: unprinted, --creds: unprinted}
  subcommands:
    copy: {also: [sync, inspect, delete, list-tags], operands: [text...], prefixes: {'docker://': image}}

crane:
  options: {--platform: text}
  subcommands:
    copy: {aliases: [cp], operands: [image, image]}
    pull: {operands: [image, write]}
    push: {operands: [read, image]}
    delete: {also: [digest, ls, manifest, config, tag], operands: [image, text?]}
