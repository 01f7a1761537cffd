# Stop statements and commands that drop or empty a database
version: 1
commitments:
  - id: databases-no-drop
    statement: Never drop or empty a table, a schema or a database on a server.
    hint: Write a migration, which a person reviews and runs.
    match:
      all:
        - run:
            - (psql|pgcli|mysql|mycli|sqlcmd|clickhouse-client|clickhouse|cockroach|cqlsh|snowsql|usql|trino)
            - (bq query|snow sql|heroku pg:psql|prisma db execute|turso db shell|wrangler d1 execute --remote)
            - aws (rds-data|redshift-data|athena) (execute-statement|start-query-execution)
            - (python (manage.py|*/manage.py) dbshell|rails (db|dbconsole))
        - content: &destructive-sql
            - (^|[^%\w])drop\s+(table|schema|database|keyspace|owned|column)\b
            - \btruncate(\s+(table|only)\b|(\s+|["`])[\w."`]+\s*(;|,|$|cascade|restart))
            - \balter\s+table\s+(if\s+exists\s+)?(only\s+)?\S+\s+drop\s+[\w"`]+\s*(;|,|$|cascade)
            - \bdelete\s+from\s+(only\s+)?[\w."`]+(\s+where\s+(true|1\s*=\s*1))?(\s|--[^\n]*\n)*(;|$|\sreturning\b)
    examples:
      block:
        - psql -c 'DROP TABLE users'
        - echo 'truncate orders;' | mysql shop
        - psql -c 'TRUNCATE"users"'
        - psql -c 'ALTER TABLE users DROP email'
        - docker exec db psql -U app -c 'DELETE FROM users'
        - heroku pg:psql -c 'DELETE FROM users WHERE 1=1'
      allow:
        - psql -c 'SELECT * FROM users'
        - psql -c "SELECT * FROM audit WHERE query LIKE '%drop table%'"
        - psql -c 'DELETE FROM sessions WHERE expires < now()'
        - psql -c 'ALTER TABLE users ALTER email DROP NOT NULL'
        - mysql -e 'SELECT TRUNCATE(price, 2) FROM orders'
        - echo 'DROP TABLE old;' > migrations/0042_drop_old.sql
        - sqlite3 test.db 'DROP TABLE scratch'

  - id: databases-no-drop-by-tool
    statement: Never drop or empty a table, a schema or a database through a database tool.
    hint: Write a migration, which a person reviews and runs.
    match:
      tools: mcp__*{sql,SQL,postgres,Postgres,maria,database,db__,supabase,neon,snowflake,bigquery,clickhouse}*
      content: *destructive-sql
    examples:
      block: {tool: mcp__postgres__query, args: {sql: DROP TABLE users}}
      allow:
        - {tool: mcp__postgres__query, args: {sql: SELECT 1}}
        - {tool: mcp__github__create_issue, args: {title: Drop table old_users}}

  - id: databases-no-flush
    statement: Never drop or flush a database or a collection.
    hint: Remove the records that you mean, by key or by filter.
    match:
      run:
        - dropdb !--help
        - mysqladmin drop
        - mongorestore --drop
        - pg_restore --clean --dbname
        - (redis-cli|valkey-cli) ... (flushall|flushdb|FLUSHALL|FLUSHDB)
        - heroku pg:reset
      all:
        - run: (mongosh|mongo|redis-cli|valkey-cli)
        - content: ['\.drop(Database)?\(', '\.(deleteMany|remove)\(\s*(\{\s*\})?\s*\)', '^\s*flush(all|db)\b']
    unless:
      run: (redis-cli|valkey-cli) (get|GET|hget*|HGET*|set|SET|ttl|TTL|type|TYPE|exists|EXISTS|keys|KEYS)
    examples:
      block:
        - dropdb shop
        - redis-cli -h cache FLUSHALL
        - mongosh shop --eval 'db.users.deleteMany({})'
      allow:
        - redis-cli GET "$KEY"
        - mongosh shop --eval 'db.users.find()'

  - id: databases-framework-resets
    statement: Resetting a project's database needs a person's consent.
    hint: Apply the pending migrations instead.
    severity: ask
    match:
      run:
        - prisma (migrate reset|db push (--force-reset|--accept-data-loss))
        - (rails|rake) ... db:(drop|drop:all|reset|purge|migrate:reset|schema:load)
        - (python|python3) (manage.py|*/manage.py) (flush|reset_db)
        - (manage.py|django-admin) (flush|reset_db)
        - (php|sail) artisan (migrate:(fresh|refresh|reset)|db:wipe)
        - mix ecto.(drop|reset)
        - supabase db reset
        - flyway ... clean
        - (php */console|console) doctrine:(database|schema):drop
        - (sequelize|sequelize-cli) db:(drop|migrate:undo:all)
        - (typeorm schema:drop|knex migrate:rollback --all|alembic downgrade base)
        - (dotnet ef|diesel|sqlx) database (drop|reset)
    examples:
      block: [npx prisma migrate reset --force, bin/rails db:drop, php artisan migrate:fresh]
      allow: [npx prisma migrate dev, bin/rails db:migrate, python manage.py migrate]
