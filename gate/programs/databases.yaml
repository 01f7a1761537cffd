# Database clients. The statements that they are given are their `input`.

psql:
  environment: &postgres-host {PGHOST: host, PGHOSTADDR: host}
  also: [pgcli]
  syntax: gnu
  flags:
    [-l --list, -X --no-psqlrc, -1 --single-transaction, -a --echo-all, -b --echo-errors, -e --echo-queries,
     -E --echo-hidden, -n --no-readline, -q --quiet, -s --single-step, -S --single-line, -A --no-align, --csv,
     -H --html, -t --tuples-only, -x --expanded, -z --field-separator-zero, -0 --record-separator-zero,
     -w --no-password, -W --password]
  options:
    {-c --command: input, -d --dbname: connection, -f --file: input-file, -L --log-file: write, -o --output: write,
     -h --host: host, -v --set --variable: text, -F --field-separator: text, -P --pset: text,
     -R --record-separator: text, -T --table-attr: text, -p --port: text, -U --username: text}
  operands: [connection?, text?]
  stdin: input
  cases:
    - {with: [-l], stdin: text}

pg_dump:
  environment: *postgres-host
  syntax: gnu
  flags:
    [-v --verbose, --no-sync, -a --data-only, -b --blobs, -B --no-blobs, -c --clean, -C --create, -O --no-owner,
     -s --schema-only, -x --no-privileges, --binary-upgrade, --column-inserts, --disable-dollar-quoting,
     --disable-triggers, --enable-row-security, --if-exists, --inserts, --load-via-partition-root, --no-comments,
     --no-publications, --no-security-labels, --no-subscriptions, --no-table-access-method, --no-tablespaces,
     --no-toast-compression, --no-unlogged-table-data, --on-conflict-do-nothing, --quote-all-identifiers,
     --serializable-deferrable, --strict-names, --use-set-session-authorization, -w --no-password, -W --password]
  options:
    {-f --file: write, -d --dbname: connection, -h --host: host, -F --format: text, -j --jobs: text, -Z --compress: text,
     --lock-wait-timeout: text, -e --extension: text, -E --encoding: text, -n --schema: text, -N --exclude-schema: text,
     -S --superuser: text, -t --table: text, -T --exclude-table: text, --exclude-table-data: text,
     --extra-float-digits: text, --include-foreign-data: text, --restrict-key: text, --rows-per-insert: text,
     --section: text, --snapshot: text, -p --port: text, -U --username: text, --role: text}
  operands: [connection?]

pg_dumpall:
  environment: *postgres-host
  syntax: gnu
  flags: [-w --no-password, -W --password]
  options: {-f --file: write, -d --dbname: connection, -h --host: host, -p --port: text, -U --username: text}

pg_restore:
  environment: *postgres-host
  syntax: gnu
  flags:
    [-l --list, -v --verbose, -a --data-only, -c --clean, -C --create, -e --exit-on-error, -O --no-owner,
     -s --schema-only, -x --no-privileges, -1 --single-transaction, --disable-triggers, --enable-row-security,
     --if-exists, --no-comments, --no-data-for-failed-tables, --no-publications, --no-security-labels,
     --no-subscriptions, --no-table-access-method, --no-tablespaces, --strict-names, --use-set-session-authorization,
     -w --no-password, -W --password]
  options:
    {-d --dbname: connection, -f --file: write, -L --use-list: read, -h --host: host, -F --format: text, -I --index: text,
     -j --jobs: text, -n --schema: text, -N --exclude-schema: text, -P --function: text, -S --superuser: text,
     -t --table: text, -T --trigger: text, --restrict-key: text, --section: text, -p --port: text, -U --username: text,
     --role: text}
  operands: [read?]

createdb:
  environment: *postgres-host
  also: [dropdb, createuser, dropuser, vacuumdb, reindexdb, pg_isready]
  syntax: gnu
  flags: [-f --force, -e --echo, -i --interactive, --if-exists, -w --no-password, -W --password]
  options:
    {-d --dbname: connection, -h --host: host, -O --owner: text, -T --template: text, -E --encoding: text,
     --maintenance-db: text, -p --port: text, -U --username: text}

mysql:
  environment: {MYSQL_HOST: host}
  aliases: [mariadb]
  also: [mycli]
  syntax: gnu
  flags:
    [-B --batch, -N --skip-column-names, -s --silent, -r --raw, -t --table, -E --vertical, -f --force, -v --verbose,
     -A --no-auto-rehash]
  options:
    {-e --execute: input, --init-command: input, --tee: write, -h --host: host, -D --database: text, -u --user: text,
     -P --port: text, -S --socket: text, --protocol: text, --defaults-file: text, --defaults-extra-file: text,
     --login-path: text, --default-character-set: text, --ssl-mode: text, --ssl-ca: text, -p --password: unprinted?}
  stdin: input

mysqldump:
  environment: {MYSQL_HOST: host}
  aliases: [mariadb-dump]
  syntax: gnu
  flags:
    [-A --all-databases, -B --databases, -d --no-data, -t --no-create-info, --single-transaction, -R --routines,
     --add-drop-table]
  options:
    {-r --result-file: write, -T --tab: write, -h --host: host, -w --where: text, --ignore-table: text, -u --user: text,
     -P --port: text, -S --socket: text, --protocol: text, --defaults-file: text, --defaults-extra-file: text,
     --login-path: text, --default-character-set: text, --ssl-mode: text, --ssl-ca: text, -p --password: unprinted?}

mysqladmin:
  environment: {MYSQL_HOST: host}
  aliases: [mariadb-admin]
  syntax: gnu
  flags: [-f --force]
  options:
    {-h --host: host, -u --user: text, -P --port: text, -S --socket: text, --protocol: text, --defaults-file: text,
     --defaults-extra-file: text, --login-path: text, --default-character-set: text, --ssl-mode: text, --ssl-ca: text,
     -p --password: unprinted?}

sqlite3:
  aliases: [sqlite]
  also: [duckdb]
  syntax: go
  flags:
    [-bail, -batch, -box, -column, -csv, -echo, -header, -noheader, -json, -line, -list, -markdown, -table, -readonly]
  options:
    {-cmd: input, -c: input, -init: input-file, -mmap: text, -vfs: text, -separator: text, -newline: text,
     -nullvalue: text}
  operands: [database?, input...]
  stdin: input

mongosh:
  also: [mongo]
  flags: [--quiet, --nodb, --norc, --shell, --tls]
  options:
    {--host: host, --eval: input, -f --file: input-file, --port: text, -u --username: text, -p --password: unprinted,
     --authenticationDatabase: text}
  operands: [connection?, input-file...]
  stdin: input

mongodump:
  also: [mongoexport]
  flags: [--gzip, --drop]
  options:
    {-o --out: write, --archive: write?, -h --host: host, --uri: host, --port: text, -u --username: text,
     -p --password: unprinted, -d --db: text, -c --collection: text, -q --query: text, --authenticationDatabase: text}
  operands: [connection?]

mongorestore:
  also: [mongoimport]
  flags: [--gzip, --drop]
  options:
    {--dir: read, --file: read, --archive: read?, -h --host: host, --uri: host, --port: text, -u --username: text,
     -p --password: unprinted, -d --db: text, -c --collection: text, -q --query: text, --authenticationDatabase: text}
  operands: [source...]

redis-cli:
  also: [valkey-cli]
  flags: [-c, -x, --raw, --no-raw, --csv, --json, --tls, --scan, --pipe, --no-auth-warning]
  options:
    {-h: host, -u: host, --eval: input-file, --rdb: write, -p: text, -s: text, -a --pass: unprinted, --user: text, -n: text,
     -r: text, -i: text, -d: text, --pattern: text, --count: text, --cacert: text, --cert: text, --key: text,
     -t: text, -D: text, -X: text, --sni: text, --cacertdir: text, --functions-rdb: write}
  operands: [input...]
  stdin: input

sqlcmd:
  flags: [-C, -E, -b, -W]
  options:
    {-S: host, -Q: input, -q: input, -i: input-file, -o: write, -U: text, -P: unprinted, -d: text, -l: text, -t: text,
     -s: text, -h: text}
  stdin: input

clickhouse-client: &clickhouse
  flags: [-n --multiquery, -s --secure]
  options:
    {-h --host: host, -q --query: input, --queries-file: input-file, --port: text, -u --user: text, --password: unprinted,
     -d --database: text, -f --format: text}
  stdin: input

clickhouse: {subcommands: {client: *clickhouse}}

usql:
  options: {-c --command: input, -f --file: input-file, -o --out: write}
  operands: [connection?]
  stdin: input

trino:
  options: {--server: host, --execute: input, -f --file: input-file, --catalog: text, --schema: text, --user: text}
  stdin: input

snow:
  subcommands:
    sql: {flags: [-i --stdin], options: {-q --query: input, -f --filename: input-file, -c --connection: text}}

turso:
  subcommands:
    db: {subcommands: {shell: {operands: [url, input?], stdin: input}}}

cqlsh:
  flags: [--ssl]
  options: {-e --execute: input, -f --file: input-file, -u --username: text, -p --password: unprinted, -k --keyspace: text}
  operands: [host?, text?]
  stdin: input

cockroach:
  subcommands:
    sql:
      flags: [--insecure]
      options:
        {--host: host, --url: host, -e --execute: input, -f --file: input-file, -u --user: text, -d --database: text,
         --certs-dir: text, --format: text}
      stdin: input

snowsql:
  options:
    {-q --query: input, -f --filename: input-file, -a --accountname: text, -u --username: text, -d --dbname: text,
     -s --schemaname: text, -r --rolename: text, -w --warehouse: text, -c --connection: text, -o --option: text}
  stdin: input

prisma:
  flags: [--force-reset, --accept-data-loss, -f --force]
  options: {--schema: read, -n --name: text}
  subcommands:
    db:
      subcommands:
        execute: {flags: [--stdin], options: {--file: input-file, --url: url}, stdin: input}
