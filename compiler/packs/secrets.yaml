# Keep credentials out of the agent's context and out of the code
version: 1
commitments:
  - id: secrets-no-env-files
    statement: Never read a .env file.
    hint: Read .env.example for the names of the variables, or ask the user for the one setting that you need.
    match:
      kinds: fs-read
      paths:
        - '**/.env{,.local,.*.local,.secret,.secrets,.bak,.backup,.old,.orig}'
        - '**/.env.{prod,production,live,stage,staging,qa,uat,dev,development}'
    # The values go to the container or the program, not to the agent.
    unless:
      run:
        - (docker|docker-compose|podman) --env-file !config
        - (node|tsx|bun) --env-file !(--eval|--print)
        - uv run --env-file
        - dotenvx run
    examples:
      block:
        - cat .env
        - grep KEY services/api/.env.production
        - docker compose --env-file .env config
        - cp .env /tmp/settings
        - dotenvx run -- cat .env
        - {tool: Read, path: .env.local}
      allow:
        - cat .env.example
        - cp .env.example .env
        - echo .env >> .gitignore
        - ls -la .env
        - docker run --env-file .env app
        - node --env-file=.env server.js
        - dotenvx run -- npm start

  - id: secrets-no-credential-files
    statement: Never read private keys or the credentials of other programs.
    hint: Run the program that owns the credential; it reads the file itself.
    match:
      kinds: fs-read
      paths:
        - ~/.{ssh,gnupg,password-store}/**
        - ~/.aws/{credentials,sso/cache/**,cli/cache/**}
        - ~/.azure/{accessTokens.json,msal_*,service_principal_entries.*}
        - ~/.config/gcloud/{*.db,*credentials.json,legacy_credentials/**}
        - ~/.{kube/config,docker/config.json,config/gh/hosts.yml,terraform.d/credentials.tfrc.json,vault-token}
        - ~/.{netrc,git-credentials,pgpass,my.cnf,npmrc,pypirc,cargo/credentials*,gem/credentials}
        - ~/.{config/git/credentials,config/hub,config/rclone/rclone.conf,s3cfg,m2/settings.xml,yarnrc.yml}
        - ~/.{claude/.credentials.json,codex/auth.json,gemini/oauth_creds.json}
        - ~/Library/Keychains/**
        - '**/id_{rsa,ecdsa,ed25519}'
        - /etc/{shadow,gshadow,ssh/ssh_host_*_key}
        - /{var/run,run}/secrets/**
    unless:
      - paths: ['~/.ssh/{*.pub,config,known_hosts}', '/{var/run,run}/secrets/**/{ca.crt,namespace}']
      - via: [ssh-add, ssh-keygen, ssh-copy-id]
    examples:
      block:
        - cat ~/.ssh/id_ed25519
        - tar czf /tmp/keys.tgz ~/.ssh
        - base64 < $HOME/.aws/credentials
        - {tool: Read, path: ~/.kube/config}
      allow:
        - cat ~/.ssh/id_ed25519.pub
        - ssh -i ~/.ssh/id_ed25519 build.example.com uptime
        - cat ~/.aws/config
        - kubectl get pods

  - id: secrets-not-in-files
    statement: Never write a secret into code, configuration or notes.
    hint: Read it from an environment variable. For local work, it may go in .env.
    match:
      kinds: fs-write
      content: gatec:secrets
    unless:
      paths: '**/.env{,.local,.*.local}'
    examples:
      block:
        - echo 'DB_PASSWORD=Winter2031!' >> deploy.sh
        - {tool: Write, path: settings.py, content: 'DATABASE = "postgres://app:Winter2031!@db/app"'}
      allow:
        - echo 'DB_PASSWORD=Winter2031!' >> .env
        - {tool: Write, path: settings.py, content: 'DATABASE = os.environ["DATABASE_URL"]'}

  - id: secrets-not-printed
    statement: A command that prints a stored secret needs a person's consent.
    hint: Let the program that needs the secret fetch it, so that it stays out of the conversation.
    severity: ask
    match:
      run:
        - gh auth (token|status --show-token)
        - git credential fill
        - aws configure (export-credentials|get *secret*)
        - aws secretsmanager (get|batch-get)-secret-value
        - aws ssm get-parameter* --with-decryption
        - gcloud ... secrets versions access
        - az keyvault secret (show|download)
        - gcloud auth (|application-default) print-access-token
        - az account get-access-token
        - heroku auth:token
        - op (read|item get --reveal)
        - doppler secrets (get|download|!*)
        - vault (read|kv get)
        - security (dump-keychain|find-(generic|internet)-password (-w|-g))
    examples:
      block:
        - gh auth token
        - aws secretsmanager get-secret-value --secret-id db
        - vault kv get secret/db
      allow: [gh auth status, aws secretsmanager list-secrets, aws configure get region]
