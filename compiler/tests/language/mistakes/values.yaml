version: 2
defaults: {judgeBudgetPerStep: 0, unresolved: maybe}
commitments:
  - id: No_Force_Push
    statement: ' '
    severity: deny
    semantic: 1.0
    match: {kinds: [fs_write], paths: [''], hosts: }
  - id: twice
    statement: Says nothing.
  - id: twice
    statement: [a, b]
    when: {code.origin: remote, env.CI: []}
    match: [{run: a}, {run: b}]
    unless: {}
    examples:
      block: [{path: .env}]
