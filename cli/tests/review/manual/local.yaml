# An example of the manual is run only if this policy allows it.
commitments:
  - id: plain-programs
    statement: Need no cluster, harness or compiler.
    match: {run: '*'}
    unless: {run: (gatec|git|cat|mkdir|head|tail|grep)}
  - id: no-servers
    statement: Need no server, model or person, and leave this machine's settings alone.
    unresolved: allow
    match:
      commands: '^gatec .*--scope[ =]managed'
      run: [gatec (--server|--judge), gatec (approve|audit|inject|judge)]
  - id: offline
    statement: Reach no host.
    match: {kinds: net}
  - id: at-home
    statement: Write only in the scratch home.
    match: {kinds: fs-write, paths: /**}
    unless: {paths: ~/**}
