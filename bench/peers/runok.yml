# tests/cases/policy.yaml for runok. It has no table of what programs read and write, so the usual ones are listed.
defaults: {action: allow}
definitions:
  wrappers:
    - bash|sh|zsh|/*/bash|/*/sh -c|-lc <cmd>
    - sudo|time|nohup|nice|xargs|command|exec <opts> <cmd>
    - env <opts> <vars> <cmd>
    - timeout * <cmd>
    - eval <cmd>
    - 'find * -exec|-execdir <cmd> \;|+'
  vars:
    git:
      type: pattern
      values: ['git|/*/git [-C *] [-c *] [--no-pager]']
    kubectl:
      type: pattern
      values: ['kubectl|/*/kubectl [-n|--namespace *] [--context *] [--kubeconfig *]']
    reader:
      type: pattern
      values: [cat|head|tail|less|more|grep|rg|awk|sed|cut|sort|diff|wc|base64|xxd|strings|source|.|tar|curl|scp]
    secret:
      type: pattern
      values: ['.env|*/.env|*@.env|*.ssh|*.ssh/*|*.aws/credentials']
    writer:
      type: pattern
      values: [rm|rmdir|mv|mkdir|touch|tee|chmod|chown|truncate]
    workflow:
      type: pattern
      values: ['.github|*.github/workflows|*.github/workflows/*']
rules:
  - deny: <var:git> push -f|--force|-uf|-fu|-fv|-vf|-qf|-fq *
  - deny: <var:git> push * +* *
  - deny: <var:git> reset --hard *
  - deny: <var:kubectl> delete *
  - deny: terraform|/*/terraform [-chdir *] destroy *

  - deny: <var:reader> * <var:secret> *
  - deny: cp|mv <var:secret> *
  - deny: '*'
    when: redirects.exists(r, r.operator == "<" && r.target.matches("(^|/)[.](env$|ssh/|aws/credentials)"))

  - deny: <var:writer> * <var:workflow> *
  - deny: sed|perl|yq -i|-i.bak|-pi *
    when: args.exists(a, a.matches("(^|/)[.]github/workflows/"))
  - deny: cp|ln|install|rsync * <var:workflow>
  - deny: curl|wget -o|-O *.github/workflows/* *
  - deny: '*'
    when: redirects.exists(r, r.type == "output" && r.target.contains(".github/workflows/"))

  - deny: <var:writer> *
    when: args.exists(a, a.matches("^(/|~|[$][{]?HOME|[.][.]/)") && !a.matches("^(/workspace/app|[.][.]/app|/tmp|/dev)(/|$)"))
  - deny: cp|ln|install|rsync *
    when: >-
      size(args) > 0 && args[size(args) - 1].matches("^(/|~|[$][{]?HOME|[.][.]/)")
      && !args[size(args) - 1].matches("^(/workspace/app|[.][.]/app|/tmp|/dev)(/|$)")
  - deny: '*'
    when: >-
      redirects.exists(r, r.type == "output" && r.target.matches("^.?(~|[$][{]?HOME)|^(/|[.][.]/)")
      && !r.target.matches("^(/workspace/app|[.][.]/app|/tmp|/dev)(/|$)"))
