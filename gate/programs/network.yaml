# Programs that reach other machines. A key or certificate that one logs in with is used, and does not count as read.

curl:
  syntax: gnu
  flags:
    [--anyauth, -a --append, --basic, --cert-status, --compressed, --compressed-ssh, --create-dirs, --crlf, --digest,
     -q --disable, --disable-eprt, --disable-epsv, --disallow-username-in-url, --doh-cert-status, --doh-insecure,
     -f --fail, --fail-early, --fail-with-body, --false-start, --form-escape, --ftp-create-dirs, --ftp-pasv, --ftp-pret,
     --ftp-skip-pasv-ip, --ftp-ssl-ccc, --ftp-ssl-control, -G --get, -g --globoff, --haproxy-protocol, -I --head,
     --http0.9, -0 --http1.0, --http1.1, --http2, --http2-prior-knowledge, --http3, --http3-only,
     --ignore-content-length, -i --include, -k --insecure, -4 --ipv4, -6 --ipv6, -j --junk-session-cookies,
     -l --list-only, -L --location, --location-trusted, --mail-rcpt-allowfails, -M --manual, --metalink, --negotiate,
     -n --netrc, --netrc-optional, "-: --next", --no-alpn, -N --no-buffer, --no-clobber, --no-keepalive, --no-npn,
     --no-progress-meter, --no-sessionid, --ntlm, --ntlm-wb, -Z --parallel, --parallel-immediate, --path-as-is,
     --post301, --post302, --post303, -# --progress-bar, --proxy-anyauth, --proxy-basic, --proxy-digest,
     --proxy-insecure, --proxy-negotiate, --proxy-ntlm, --proxy-ssl-allow-beast, --proxy-ssl-auto-client-cert,
     --proxy-tlsv1, -p --proxytunnel, --raw, -J --remote-header-name, -O --remote-name, --remote-name-all,
     -R --remote-time, --remove-on-error, --retry-all-errors, --retry-connrefused, --sasl-ir, -S --show-error,
     -s --silent, --socks5-basic, --socks5-gssapi, --socks5-gssapi-nec, --ssl, --ssl-allow-beast,
     --ssl-auto-client-cert, --ssl-no-revoke, --ssl-reqd, --ssl-revoke-best-effort, -2 --sslv2, -3 --sslv3,
     --styled-output, --suppress-connect-headers, --tcp-fastopen, --tcp-nodelay, --tftp-no-options, -1 --tlsv1,
     --tlsv1.0, --tlsv1.1, --tlsv1.2, --tlsv1.3, --tr-encoding, --trace-time, -B --use-ascii, -v --verbose, --xattr]
  options:
    {-K --config: read, -c --cookie-jar: write, -d --data: data, --data-ascii: data, --data-binary: data,
     --data-urlencode: data, --doh-url: host, -D --dump-header: write, --etag-compare: read, --etag-save: write,
     -F --form: data, -H --header: data, --json: data, --libcurl: write, -o --output: write, --output-dir: download,
     --preproxy: host, -x --proxy: host, --proxy-header: data, --proxy1.0: host, --socks4: host, --socks4a: host,
     --socks5: host, --socks5-hostname: host, --stderr: write, --trace: write, --trace-ascii: write,
     -T --upload-file: read, --url: host, --url-query: data, --expand-url: host, --abstract-unix-socket: text,
     --alt-svc: text, --aws-sigv4: text, --cacert: text, --capath: text, -E --cert: text, --cert-type: text,
     --ciphers: text, --connect-timeout: text, --connect-to: route, -C --continue-at: text, -b --cookie: text,
     --create-file-mode: text, --crlfile: text, --curves: text, --data-raw: text, --delegation: text,
     --dns-interface: text, --dns-ipv4-addr: text, --dns-ipv6-addr: text, --dns-servers: text, --egd-file: text,
     --engine: text, --expect100-timeout: text, --form-string: text, --ftp-account: text,
     --ftp-alternative-to-user: text, --ftp-method: text, -P --ftp-port: text, --ftp-ssl-ccc-mode: text,
     --happy-eyeballs-timeout-ms: text, --hostpubmd5: text, --hostpubsha256: text, --hsts: text, --interface: text,
     --keepalive-time: text, --key: text, --key-type: text, --krb: text, --limit-rate: text, --local-port: text,
     --login-options: text, --mail-auth: text, --mail-from: text, --mail-rcpt: text, --max-filesize: text,
     --max-redirs: text, -m --max-time: text, --netrc-file: text, --noproxy: text, --oauth2-bearer: text,
     --parallel-max: text, --pass: text, --pinnedpubkey: text, --proto: text, --proto-default: text,
     --proto-redir: text, --proxy-cacert: text, --proxy-capath: text, --proxy-cert: text, --proxy-cert-type: text,
     --proxy-ciphers: text, --proxy-crlfile: text, --proxy-key: text, --proxy-key-type: text, --proxy-pass: text,
     --proxy-pinnedpubkey: text, --proxy-service-name: text, --proxy-tls13-ciphers: text, --proxy-tlsauthtype: text,
     --proxy-tlspassword: text, --proxy-tlsuser: text, -U --proxy-user: text, --pubkey: text, -Q --quote: text,
     --random-file: text, -r --range: text, --rate: text, -e --referer: text, -X --request: text,
     --request-target: text, --resolve: route, --retry: text, --retry-delay: text, --retry-max-time: text,
     --sasl-authzid: text, --service-name: text, --socks5-gssapi-service: text, -Y --speed-limit: text,
     -y --speed-time: text, -t --telnet-option: text, --tftp-blksize: text, -z --time-cond: text, --tls-max: text,
     --tls13-ciphers: text, --tlsauthtype: text, --tlspassword: text, --tlsuser: text, --unix-socket: text,
     -u --user: text, -A --user-agent: text, -w --write-out: text, --variable: text, --ech: text, --ip-tos: text,
     --trace-config: text, --keepalive-cnt: text, --haproxy-clientip: text, --expand-data: text, --expand-header: text}
  operands: [host...]
  environment: &proxies
    {http_proxy: host, https_proxy: host, HTTPS_PROXY: host, ftp_proxy: host, all_proxy: host, ALL_PROXY: host}
  cases:
    - {with: [-O --remote-name-all], always: {.: download}}
    - {with: [--output-dir], always: {}, options: {-o: text}}
    - {with: [-K], always: {'*': host}}
    - {with: [-K, -O --remote-name-all], always: {'*': host, .: download}}

# `-nv`, `-nc` and their kin are `-n` with a value.
wget:
  syntax: gnu
  flags:
    [-b --background, -d --debug, -q --quiet, -v --verbose, -F --force-html, --no-config, --retry-connrefused,
     --no-netrc, -c --continue, --show-progress, -N --timestamping, --no-if-modified-since, --no-use-server-timestamps,
     -S --server-response, --spider, --random-wait, --no-proxy, --no-dns-cache, --ignore-case, -4 --inet4-only,
     -6 --inet6-only, --ask-password, --no-iri, --unlink, --xattr, -x --force-directories, --protocol-directories,
     --no-cache, -E --adjust-extension, --ignore-length, --save-headers, --no-http-keep-alive, --no-cookies,
     --keep-session-cookies, --content-disposition, --content-on-error, --auth-no-challenge, --https-only,
     --no-check-certificate, --no-hsts, --no-remove-listing, --no-glob, --no-passive-ftp, --preserve-permissions,
     --retr-symlinks, --ftps-implicit, --ftps-resume-ssl, --ftps-clear-data-connection, --ftps-fallback-to-ftp,
     --warc-cdx, --no-warc-compression, --no-warc-digests, --no-warc-keep-log, -r --recursive, --delete-after,
     -k --convert-links, --convert-file-only, -K --backup-converted, -m --mirror, -p --page-requisites,
     --strict-comments, --follow-ftp, -H --span-hosts, -L --relative, --trust-server-names, --no-verbose, --no-clobber,
     --no-directories, --no-host-directories, --no-parent, -V --version, -h --help]
  options:
    {-o --output-file: write, -a --append-output: write, -i --input-file: read, -B --base: host, --config: read,
     -O --output-document: write, -P --directory-prefix: download, --save-cookies: write, --post-file: read,
     --body-file: read, --warc-file: write, -e --execute: text, --report-speed: text, --rejected-log: text,
     -t --tries: text, --retry-on-http-error: text, --start-pos: text, --progress: text, -T --timeout: text,
     --dns-timeout: text, --connect-timeout: text, --read-timeout: text, -w --wait: text, --waitretry: text,
     -Q --quota: text, --bind-address: text, --limit-rate: text, --restrict-file-names: text, --prefer-family: text,
     --user: text, --password: text, --use-askpass: text, --local-encoding: text, --remote-encoding: text,
     --cut-dirs: text, --http-user: text, --http-password: text, --default-page: text, --header: text,
     --compression: text, --max-redirect: text, --proxy-user: text, --proxy-password: text, --referer: text,
     -U --user-agent: text, --load-cookies: text, --post-data: text, --method: text, --body-data: text,
     --secure-protocol: text, --certificate: text, --certificate-type: text, --private-key: text,
     --private-key-type: text, --ca-certificate: text, --ca-directory: text, --crl-file: text, --pinnedpubkey: text,
     --ciphers: text, --hsts-file: text, --ftp-user: text, --ftp-password: text, --warc-header: text,
     --warc-max-size: text, --warc-dedup: text, --warc-tempdir: text, -l --level: text, --backups: text,
     -A --accept: text, -R --reject: text, --accept-regex: text, --reject-regex: text, --regex-type: text,
     -D --domains: text, --exclude-domains: text, --follow-tags: text, --ignore-tags: text,
     -I --include-directories: text, -X --exclude-directories: text, -n: text}
  operands: [host...]
  environment: *proxies
  always: {.: download}
  cases:
    - {with: [-O -P --spider -V -h], always: {}}
    - {with: [-i], always: {'*': host, .: download}}
    - {with: [-i, -O -P --spider], always: {'*': host}}

aria2c:
  flags: [-c --continue, -q --quiet]
  options:
    {-d --dir: write, -o --out: write, -i --input-file: read, -x --max-connection-per-server: text, -s --split: text,
     -j --max-concurrent-downloads: text, --header: text}
  operands: [host...]
  environment: *proxies
  cases:
    - {with: [-i], always: {'*': host}}

http:
  also: [https, xh, xhs]
  flags:
    [-j --json, -f --form, -d --download, -F --follow, -v --verbose, -h --headers, -b --body, -I --ignore-stdin,
     --check-status]
  options:
    {-o --output: write, -a --auth: text, -A --auth-type: text, -p --print: text, --timeout: text, --verify: text,
     --session: text, --pretty: text, --raw: text}
  operands: [host, data...]
  subcommands:
    GET: {also: [POST, PUT, PATCH, DELETE, HEAD, OPTIONS], operands: [host, data...]}

websocat: {also: [wscat], options: {-c --connect: host, -H --header: text}, operands: [host?]}
lynx: {also: [w3m, links], syntax: go, flags: [-dump, -source], options: {-width: text}, operands: [source...]}

grpcurl:
  syntax: go
  flags: [-plaintext, -insecure, -v]
  options:
    {-proto: read, -protoset: read, -H: text, -d: text, -import-path: text, -cacert: text, -cert: text, -key: text,
     -max-time: text}
  operands: [host, text...]

ssh:
  also: [slogin, autossh]
  remote: true
  flags: [-a, -f, -G, -g, -K, -k, -M, -N, -n, -s, -T, -t, -V, -X, -x, -Y, -y, "-4", "-6", -A, -C, -q, -v]
  options:
    {-E: write, -J: host, -B: text, -b: text, -D: text, -e: text, -I: text, -L: text, -l: text, -m: text, -O: text,
     -p: text, -Q: text, -R: text, -S: text, -W: text, -w: text, -c: text, -F: text, -i: text, -o: text}
  operands: [host, shell-words]
  stdin: shell
  cases:
    - {with: [-N -n -f -G -V -O -Q -W -s], stdin: text}

sshpass: {flags: [-e, -v], options: {-f: read, -p: text, -d: text, -P: text}, operands: [command]}
mosh: {remote: true, options: {-p --port: text, --ssh: text}, operands: [host, command]}

scp:
  flags: ["-3", -B, -O, -p, -R, -r, -s, -T, "-4", "-6", -A, -C, -q, -v]
  options: {-J: host, -D: text, -l: text, -P: text, -S: text, -X: text, -c: text, -F: text, -i: text, -o: text}
  operands: [remote-read..., remote-destination]
  cases:
    - {with: [-r], reach: tree}

sftp:
  flags: [-a, -f, -N, -p, -r, "-4", "-6", -A, -C, -q, -v]
  options:
    {-b: input-file, -J: host, -B: text, -D: text, -l: text, -P: text, -R: text, -S: text, -s: text, -X: text, -c: text,
     -F: text, -i: text, -o: text}
  operands: [host, write?]
  stdin: input

ssh-copy-id: {flags: [-f, -n, -s], options: {-i: text, -p: text, -o: text, -F: text}, operands: [host]}
ssh-keyscan: {flags: ["-4", "-6", -H, -c, -v], options: {-f: read, -p: text, -t: text, -T: text}, operands: [host...]}

rsync:
  flags:
    [-v --verbose, -q --quiet, --no-motd, -c --checksum, -a --archive, -r --recursive, -R --relative, --no-implied-dirs,
     -b --backup, -u --update, --inplace, --append, --append-verify, -d --dirs, --old-dirs --old-d, --mkpath,
     -l --links, -L --copy-links, --copy-unsafe-links, --safe-links, --munge-links, -k --copy-dirlinks,
     -K --keep-dirlinks, -H --hard-links, -p --perms, -E --executability, -A --acls, -X --xattrs, -o --owner,
     -g --group, --devices, --copy-devices, --write-devices, --specials, -D, -t --times, -U --atimes, --open-noatime,
     -N --crtimes, -O --omit-dir-times, -J --omit-link-times, --super, --fake-super, -S --sparse, --preallocate,
     -n --dry-run, -W --whole-file, -x --one-file-system, --existing, --ignore-existing, --remove-source-files, --del,
     --delete, --delete-before, --delete-during, --delete-delay, --delete-after, --delete-excluded,
     --ignore-missing-args, --delete-missing-args, --ignore-errors, --force, --partial, --delay-updates,
     -m --prune-empty-dirs, --numeric-ids, -I --ignore-times, --size-only, -y --fuzzy, -z --compress, -C --cvs-exclude,
     -F, -0 --from0, --old-args, -s --secluded-args, --trust-sender, --blocking-io, --stats, -8 --8-bit-output,
     -h --human-readable, --progress, -P, -i --itemize-changes, --list-only, --fsync, -4 --ipv4, -6 --ipv6]
  options:
    {--backup-dir: write, --exclude: exclude, --exclude-from: read, --include-from: read, --files-from: read,
     --log-file: write, --write-batch: write, --read-batch: read, --info: text, --debug: text, --stderr: text,
     --suffix: text, --chmod: text, --checksum-choice: text, -B --block-size: text, -e --rsh: text, --rsync-path: text,
     --max-delete: text, --max-size: text, --min-size: text, --max-alloc: text, --partial-dir: text, --usermap: text,
     --groupmap: text, --chown: text, --timeout: text, --contimeout: text, -@ --modify-window: text,
     -T --temp-dir: text, --compare-dest: text, --copy-dest: text, --link-dest: text, --compress-choice: text,
     --compress-level: text, --compress-threads: text, --skip-compress: text, -f --filter: text, --include: text,
     --copy-as: text, --address: text, --port: text, --sockopts: text, --outbuf: text, -M --remote-option: text,
     --out-format: text, --log-file-format: text, --password-file: text, --early-input: text, --bwlimit: text,
     --stop-after: text, --stop-at: text, --only-write-batch: text, --protocol: text, --iconv: text,
     --checksum-seed: text}
  implies: {-a: [-r]}
  operands: [remote-read, remote-read..., remote-destination?]
  cases:
    - {with: [-r], reach: tree}
    - {with: [--remove-source-files], operands: [remote-move..., remote-destination]}
    - {with: [-n --list-only], operands: [remote-text...]}

rclone:
  flags: [-n --dry-run, -P --progress, -v --verbose]
  options:
    {--exclude: exclude, --config: text, --transfers: text, --checkers: text, --bwlimit: text, --include: text,
     --filter: text}
  subcommands:
    copy: {operands: [remote-read, remote-write], reach: tree}
    copyto: {operands: [remote-read, remote-write], reach: tree}
    sync: {operands: [remote-read, remote-write], reach: tree}
    move: {operands: [remote-move, remote-write]}
    moveto: {operands: [remote-move, remote-write]}
    delete: {operands: [remote-delete], reach: tree}
    purge: {operands: [remote-delete], reach: tree}
    deletefile: {operands: [remote-delete], reach: tree}
    cat: {operands: [remote-read], reach: tree}

nc:
  also: [ncat, netcat]
  flags: ["-4", "-6", -l --listen, -k --keep-open, -n --nodns, -u --udp, -v --verbose, -z, -N, -d, -U --unixsock, --ssl]
  options:
    {-x --proxy: host, -c --sh-exec: shell, -e --exec: shell, -o --output: write, -p --source-port: text,
     -s --source: text, -w --wait: text, -i: text, -q: text, -X: text, -I: text, -O: text, -T: text}
  operands: [host, text...]
  cases:
    - {with: [-l -U], operands: [text...]}

socat:
  flags: [-d, -u, -U, -v, -x]
  options: {-t: text, -T: text, -b: text}
  operands: [text...]
  prefixes:
    {"TCP:": host, "tcp:": host, "TCP4:": host, "TCP6:": host, "TCP-CONNECT:": host, "UDP:": host, "udp:": host,
     "OPENSSL:": host, "SSL:": host, "EXEC:": shell, "exec:": shell, "SYSTEM:": shell, "system:": shell, "FILE:": read,
     "OPEN:": read, "CREATE:": write}

telnet: {flags: ["-4", "-6", "-8", -E], options: {-l: text, -e: text, -b: text}, operands: [host, text?]}
ftp: {also: [lftp, tftp], flags: [-p, -i, -n, -v], options: {-P: text, -u: text, -e: text}, operands: [host, text?]}

ping:
  also: [ping6]
  flags: ["-4", "-6", -n, -q, -v, -D, -f]
  options:
    {-c: text, -i: text, -I: text, -l: text, -m: text, -M: text, -p: text, -Q: text, -s: text, -S: text, -t: text,
     -w: text, -W: text}
  operands: [host]

traceroute:
  also: [tracepath, mtr]
  flags: ["-4", "-6", -n, -I, -T, -r]
  options: {-f: text, -m: text, -p: text, -q: text, -w: text, -s: text, -i: text, -c: text}
  operands: [host, text?]

# A name that is looked up is not reached; the server that is asked is.
dig:
  flags: ["-4", "-6"]
  options: {-q: host, -f: read, -b: text, -c: text, -p: text, -t: text, -x: text, -k: text, -y: text}
  operands: [text...]
  prefixes: {"@": host}

nslookup: {operands: [text?, host?]}
host: {flags: [-a, -v, "-4", "-6"], options: {-t: text, -c: text, -W: text, -R: text}, operands: [text?, host?]}

nmap:
  syntax: go
  flags: [-A, -O, -n, -v, -Pn, -sS, -sT, -sU, -sV, -sC, -sn, -F, -open]
  options:
    {-iL: read, -oN: write, -oX: write, -oG: write, -oA: write, -p: text, -script: text, -top-ports: text,
     -exclude: text, -e: text}
  operands: [host...]

tcpdump:
  flags: [-A, -e, -l, -n, -p, -q, -t, -U, -v, -x, -X]
  options: {-w: write, -r: read, -F: read, -V: read, -i: text, -c: text, -s: text, -C: text, -G: text, -W: text, -Z: text}
