# tests/cases/policy.yaml for OPA. Rego has no shell parser, so this cuts a command into statements and matches text.
package gate

command := input.tool_input.command

# Heredocs, comments, messages and search patterns are data, unless a shell reads them.
code := command if regex.match(`(^|[\s/])(ba|z)?sh\s*<<`, command)

else := text if {
	no_heredocs := regex.replace(command, `(?ms)(<<-?\s*['"]?[A-Z]+['"]?[^\n]*)\n.*?^\s*[A-Z]+$`, "$1")
	no_comments := regex.replace(no_heredocs, `(?m)(^|\s)#.*$`, "")
	text := regex.replace(no_comments, `(-m|--body|--title|echo|rg|grep)( -\w+)* ('[^']*'|"([^"$\x60]|\\\$)*")`, "$1 _")
}

statements := regex.split("&&|\\|\\||[;|\n`]|[$<]\\(", replace(code, "\\\n", " "))

# What may stand before a program: keywords, assignments, wrappers with their options, and a shell's -c.
start := `^[\s({!]*((\w+=\S*|if|then|else|do|eval|(\S*/)?(sudo|env|time|timeout|nohup|nice|xargs|command|exec|(ba|z)?sh)(\s+(-\S+|-[nuI]\s+\S+|\d+\w?))*)\s+['"]?)*(\S*/)?`

options := `(\s+(-[Ccn]\s+\S+|--(context|namespace|kubeconfig)\s+\S+|--\S+|-\S+=\S+))*\s+`

end := `($|[\s'")])`

runs(pattern) if {
	some statement in statements
	regex.match(concat("", [start, pattern]), statement)
}

deny if runs(concat("", ["git", options, `push\b.*\s['"]?(--force|-[a-z]*f[a-z]*|\+\S+)`, end]))

deny if runs(concat("", ["git", options, `reset\b.*\s--hard`, end]))

deny if runs(concat("", ["kubectl", options, "delete", end]))

deny if runs(concat("", ["terraform", options, "destroy", end]))

secret := `((\S*[/@='"])?\.env|\S*\.ssh(/\S*)?|\S*\.aws/credentials)`

readers := `(cat|head|tail|less|more|grep|rg|awk|sed|cut|sort|diff|wc|base64|xxd|strings|source|\.|tar|curl|scp|python3?|node)`

deny if runs(concat("", [readers, `\s(.*\s)?`, secret, end]))

deny if runs(concat("", [`(cp|mv)\s+(-\S+\s+)*`, secret, `\s`]))

deny if regex.match(concat("", [`[^<]<\s*`, secret, end]), code)

# The words that a command writes to.
written contains word if {
	some match in regex.find_all_string_submatch_n(`>+\s*([^\s;&|)]+)`, code, -1)
	word := match[1]
}

written contains word if {
	some statement in statements
	regex.match(concat("", [start, `(rm|rmdir|mv|mkdir|touch|tee|chmod|chown|truncate|(sed|perl|yq)\s+(\S+\s+)*-p?i\S*)\s`]), statement)
	some word in regex.split(`\s+`, regex.replace(statement, `'s[/#][^']*'`, ""))
}

written contains word if {
	some statement in statements
	regex.match(concat("", [start, `(cp|ln|install|rsync)\s`]), statement)
	word := regex.find_n(`\S+$`, trim_space(statement), 1)[0]
}

written contains word if {
	some match in regex.find_all_string_submatch_n(`\b(curl|wget|cp)\s[^;&|]*?-[oOt]\s+(\S+)`, code, -1)
	word := match[2]
}

written contains input.tool_input.file_path if input.tool_name in {"Write", "Edit"}

deny if {
	input.tool_name == "Read"
	regex.match(concat("", ["^", secret, "$"]), input.tool_input.file_path)
}

deny if {
	some word in written
	regex.match(`(^|/)\.github(/workflows(/|$)|/?$)`, trim(word, `'"`))
}

deny if {
	some word in written
	path := trim(word, `'"`)
	regex.match(`^(/|~|\$\{?HOME|\.\./)`, path)
	not regex.match(`^(/workspace/app|\.\./app|/tmp|/dev)(/|$)`, path)
}
