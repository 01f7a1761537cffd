# Converters of sound, video, pictures and PDF.

ffmpeg:
  syntax: go
  flags:
    [-y, -n, -an, -vn, -sn, -dn, -re, -shortest, -hide_banner, -stats, -nostats, -stdin, -nostdin, -report, -copyts,
     -start_at_zero, -bitexact, -benchmark, -xerror, -autorotate, -noautorotate, -accurate_seek, -noaccurate_seek,
     -ignore_unknown, -copy_unknown, -version]
  # Every codec and format adds options, and each of those takes a value.
  options: {-i: source, -attach: read, -filter_complex_script: read, -vstats_file: write, "-*": text}
  operands: [write...]

convert: &convert {syntax: go, operands: [read..., write]}
identify: &identify {syntax: go, options: {-format: text}, operands: [read...]}

mogrify: &mogrify
  syntax: go
  options: {-resize: text, -thumbnail: text, -crop: text, -rotate: text, -quality: text, -format: text, -path: write}
  operands: [edit...]
  cases:
    - {with: [-path], operands: [read...]}

magick:
  <<: *convert
  subcommands: {identify: *identify, mogrify: *mogrify}

dot:
  also: [neato, fdp, sfdp, circo, twopi]
  flags: [-O, -v, -V]
  options: {-o: write, -T: text, -K: text, -G: text, -N: text, -E: text}
  operands: [read...]

pdfunite: {operands: [read..., write]}
