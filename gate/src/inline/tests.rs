use super::*;
use crate::text;

fn summary(language: Language, code: &str) -> String {
    let line = |deed| match deed {
        Deed::Read(path) => format!("read {path}"),
        Deed::Write(path) => format!("write {path}"),
        Deed::DeleteTree(path) => format!("delete-tree {path}"),
        Deed::ReadTree(path) => format!("read-tree {path}"),
        Deed::Unpack(path) => format!("unpack {path}"),
        Deed::Copy { from, to } => format!("copy {from} {to}"),
        Deed::Move { from, to } => format!("move {from} {to}"),
        Deed::Chdir(path) => format!("chdir {path}"),
        Deed::Argv(words) => format!("argv {}", words.join(",")),
        Deed::Shell(line) => format!("shell {line}"),
        Deed::Url(url) => format!("url {url}"),
    };
    let lines: Vec<_> = deeds(language, code, &["one", "two"]).into_iter().map(line).collect();
    text::display(&lines.join(" | ")).into()
}

const PYTHON: &[(&str, &str)] = &[
    ("print(open('.env').read())", "read .env"),
    ("with open(file='a', mode='w') as f, open('b', 'r+'):\n  f.write('open(\"c\")')", "write a | read b | write b"),
    ("open('a', encoding='utf-8'); open(\n'b' 'c',\n'ab')", "read a | write bc"),
    ("# open('a')\nprint(\"os.system('x')\", '''\nopen('b')''', os.path.exists('c'), os.listdir('d'))", ""),
    ("open(input()); os.system(x); open(os.path.join(a, b)); subprocess.run([tool, 'x'])", ""),
    ("from pathlib import Path as P\n(P.home() / '.ssh' / 'id').read_text()", "read ~/.ssh/id"),
    (
        "p: Path = Path('a/b.txt')\np.parent.mkdir(); p.with_suffix('.md').open('w'); p.exists()",
        "write a | write a/b.md",
    ),
    ("import os.path as p, shutil as s\ns.rmtree(p.join(p.expanduser('~'), 'x'))", "delete-tree ~/x"),
    ("from shutil import *\ncopy('a', dst='b'); move('c', x)", "copy a b | read-tree c | delete-tree c"),
    (
        "d = 'x'\nopen(f'{d}/{n!r}{{}}'); open('%s/b' % d); open('{}/{k}'.format(d, k='c'))",
        "read x/‹?›{} | read x/b | read x/c",
    ),
    ("print(f\"{open('a').read()}\"); open(os.environ['HOME'] + '/\\x2eb')", "read a | read ~/.b"),
    ("for f in ['a', 'b']:\n  if os.path.exists(f): os.remove('d/' + f)", "write d/a | write d/b"),
    ("f = 'x'\n[open(f) for f in ('a', 'b') if f]; [open(f) for f in y]; open(f)", "read a | read b | read x"),
    ("for k, v in {'a': 'b'}.items(): os.rename(k, v)", "move a b"),
    (
        "p = 'a'\nif x:\n  p = 'b'\n  open(p, 'w')\nopen(p)\np = 'c' if x > 1 else 'd'\nopen(p)",
        "write b | read a | read b | read c | read d",
    ),
    ("for f in glob.glob('d/*.csv'): open(f)", "read d/‹?›.csv"),
    ("c = ['git', 'push']\nc.append('-f')\nsubprocess.run(c + [x, *['y']], check=True)", "argv git,push,-f,‹?›,y"),
    ("subprocess.run('git status'.split(), cwd='a'); os.system('ls -l')", "shell cd 'a'; 'git' 'status' | shell ls -l"),
    ("def git(a):\n  return run(f'git {a}', shell=True)\nfrom subprocess import run\ngit('log')", "shell git log"),
    ("def unused(a='x'):\n  open(a)\n  unused()\nopen(a)", "read x"),
    (
        "class A:\n  def __init__(self):\n    self.p = 'a'\n  def open(self):\n    open(self.p)\nopen('b')",
        "read b | read a",
    ),
    ("a, b = sys.argv[1:]\nopen(b); open(sys.argv[1], 'w')", "read two | write one"),
    ("import pandas as pd\ndf = pd.read_csv('https://a/x')\ndf.to_csv('b')", "url https://a/x | write b"),
    ("from dotenv import load_dotenv; load_dotenv(override=True)", "read .env"),
    ("s = requests.Session(); s.post(url='https://a'); d.get('b')", "url https://a"),
    ("tarfile.open('a').extractall('b'); shutil.unpack_archive('c')", "read a | unpack b | read c | unpack ."),
    ("s = socket.socket(); s.connect(('a', 80))", "url a"),
    ("exec(\"__import__('os').chdir('a')\")", "chdir a"),
];

const JAVASCRIPT: &[(&str, &str)] = &[
    ("console.log(require('fs').readFileSync('.env', 'utf8'))", "read .env"),
    (
        "const {writeFile: w, rm} = require('node:fs/promises')\nawait w('a', 'x'); rm('b', {recursive: true})",
        "write a | delete-tree b",
    ),
    (
        "import * as f from 'fs'; import c, {execSync as x} from 'child_process'\nf.promises.cp('a', 'b'); x('ls'); c.exec('id')",
        "copy a b | shell ls | shell id",
    ),
    (
        "// fs.rmSync('a')\n/* fs.rmSync('b') */ s.replace(/['/]/g, \"fs.rmSync('c')\"); fs.existsSync('d'); fs.rmSync('e')",
        "delete-tree e",
    ),
    ("const d = path.join(os.homedir(), '.aws'), f = `${d}/${`c`}`;\nfs.readFileSync(f)", "read ~/.aws/c"),
    (
        "for (const f of ['a', 'b']) { fs.unlinkSync(f) }\n['c'].forEach(f => fs.openSync(f, 'w'))",
        "write a | write b | write c",
    ),
    ("const sh = (c) => child_process.execSync(c, {stdio: 'inherit'}); sh('git log')", "shell git log"),
    (
        "(async () => { await fetch('https://a')\n.then(function (r) { fs.appendFileSync(process.argv[1], r) }) })()",
        "url https://a | write one",
    ),
    (
        "child_process.spawnSync('git', ['push', x ? '-f' : '-n']); https.get({hostname: 'a'})",
        "argv git,push,-f | argv git,push,-n | url a",
    ),
    (
        "Deno.readTextFile('a'); new Deno.Command('ls', {args: ['-l']}); Bun.file('b').text(); Bun.$`id`",
        "read a | argv ls,-l | read b | shell id",
    ),
    ("require('dotenv').config(); require('./a.json')", "read .env | read ./a.json"),
];

const PERL: &[(&str, &str)] = &[
    (
        "open my $f, '<', \"$ENV{HOME}/a\" or die; open(F, '>>b'); open(P, 'ls |'); open F, 'c'",
        "read ~/a | write b | shell ls | read c",
    ),
    (
        "my $d = 'x'; unlink \"$d/a\", $d . '/b'; system 'git', 'log'; print `id`, qx(pwd)",
        "write x/a | write x/b | argv git,log | shell id | shell pwd",
    ),
    ("s/system('a')/`b`/g; tr{'}{\"}; print q(unlink 'c'), $#x if /`/; # `d`\nrename $ARGV[0], 'e'", "move one e"),
    (
        "for my $f (qw(a b)) { unlink $f } unlink $_ for 'c', 'd'; my @c = ('ls', '-l'); system(@c)",
        "write a | write b | write c | write d | argv ls,-l",
    ),
    ("print <<'E';\n`a` it's\nE\nFile::Path::rmtree('b');", "delete-tree b"),
];

const RUBY: &[(&str, &str)] = &[
    (
        "puts File.read('.env'); File.open(\"#{Dir.home}/a\", 'w') { |f| f.puts 'system(\"x\")' }",
        "read .env | write ~/a",
    ),
    (
        "%w[a b].each do |f|\n  FileUtils.rm_rf f\nend\nsystem 'git', 'log'; `id`",
        "delete-tree a | delete-tree b | argv git,log | shell id",
    ),
    (
        "File.write File.join(ENV['HOME'], 'a'), <<~E\n`b`\nE\nNet::HTTP.get(URI('https://c'))",
        "write ~/a | url https://c",
    ),
];

const PHP: &[(&str, &str)] = &[
    ("echo file_get_contents('.env'); print_r(@parse_ini_file(__DIR__ . \"/a\"));", "read .env | read ./a"),
    (
        "<?php // unlink('a')\n$d = getenv('HOME'); # system('x')\nfile_put_contents(\"$d/b\", 'unlink(1)'); fopen(\"{$d}/c\", 'a');",
        "write ~/b | write ~/c",
    ),
    ("foreach (array('a', 'b') as $f) { unlink($f); } require 'c';", "write a | write b | read c"),
    (
        "function sh($c) { exec($c, $out); } sh('git log'); echo `id`; popen('ls', 'r');",
        "shell git log | shell id | shell ls",
    ),
    (
        "file_put_contents('php://stderr', <<<E\nunlink('a');\nE); copy($argv[1], 'b'); file('https://c');",
        "copy one b | url https://c",
    ),
];

const AWK: &[(&str, &str)] = &[
    ("$1 > \"a\" { print ($2 > \"b\"), \"c > d\" } /x|y/ { print $1 }", ""),
    (
        "BEGIN { f = \"a\" } { print $1, $2 > f \".txt\"; printf(\"%s\", $0) >> \"b\"; print | \"sort\" }",
        "write a.txt | write b | shell sort",
    ),
    (
        "BEGIN { while ((getline l < \".env\") > 0) print l; \"date\" | getline d; system(\"rm \" $1) }",
        "read .env | shell date | shell rm ‹?›",
    ),
];

const SED: &[(&str, &str)] = &[
    ("s/a/s/e/b/", ""),
    ("1i a\nQ2_Revenue", ""),
    (
        "s/w a/r b/g; /w c/d; y/wr/rw/; \\,e x,p; s/[/]w/[/; s/[[:space:]/]w x//; :write; b write\n1i\\\nw d\\\nr e\n# w f",
        "",
    ),
    (
        "1r .env\n/x/w a b\ns|a|b|gw c\n$e ls -l\ns/.*/rm &/e",
        "read .env | write a b | write c | shell ls -l | shell rm ‹?›",
    ),
];

const CASES: [(Language, &[(&str, &str)]); 7] = [
    (Language::Python, PYTHON),
    (Language::JavaScript, JAVASCRIPT),
    (Language::Perl, PERL),
    (Language::Ruby, RUBY),
    (Language::Php, PHP),
    (Language::Awk, AWK),
    (Language::Sed, SED),
];

#[test]
fn literal_code_gives_its_deeds() {
    let cases = CASES.iter().flat_map(|(language, cases)| cases.iter().map(|case| (*language, case)));
    let wrong: Vec<_> = cases
        .map(|(language, (code, expected))| (code, summary(language, code), expected))
        .filter(|(_, found, expected)| found != *expected)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    for (code, expected) in PYTHON {
        assert_eq!(summary(Language::Python, &format!("\u{FEFF}{}", code.replace('\n', "\r\n"))), *expected);
    }
}

#[test]
fn code_past_the_limits_is_unknown() {
    let doubling: String = (0..40).map(|n| format!("def f{n}(a):\n open(b)\n f{0}(a)\n f{0}(a)\n", n + 1)).collect();
    for code in ["(".repeat(100_000), "a=".repeat(100_000), "if a:".repeat(100_000), doubling + "f0('x')"] {
        assert_eq!(summary(Language::Python, &code), "shell ‹?›");
    }
    let growing = format!("s = 'x'\n{}open('a')", "s += s\n".repeat(1000));
    assert_eq!(summary(Language::Python, &growing), "read a");
}

#[test]
fn damaged_code_is_read_to_its_end() {
    let mut rng = fastrand::Rng::with_seed(1);
    let codes: Vec<Vec<char>> =
        CASES.iter().flat_map(|(_, cases)| *cases).map(|(code, _)| code.chars().chain(['é']).collect()).collect();
    for _ in 0..30_000 {
        let mut code = String::new();
        for _ in 0..4 {
            let source = &codes[rng.usize(..codes.len())];
            code.extend(source.iter().skip(rng.usize(..source.len())).take(rng.usize(..30)));
        }
        let language = CASES[rng.usize(..CASES.len())].0;
        let gave_up = Deed::Shell(crate::text::ANY.into());
        assert!(language == Language::Sed || !deeds(language, &code, &[]).contains(&gave_up), "{language:?} {code:?}");
    }
}
