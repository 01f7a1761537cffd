//! Prints measures as Markdown tables, a row as soon as it is known.

/// What a ratio is held to.
#[derive(Clone, Copy)]
pub enum Target {
    None,
    /// The peer's time over ours.
    Faster(f64),
    /// Our time over the other's.
    Within(f64),
}

impl Target {
    pub fn when(self, applies: bool) -> Target {
        if applies { self } else { Target::None }
    }
}

pub fn heading(title: &str) {
    println!("\n### {title}\n\n| Measure | gatec | Beside | Ratio | Target |\n|---|---|---|---|---|");
}

pub fn compare(measure: &str, ours: f64, peer: &str, theirs: f64, target: Target) {
    compare_all(measure, ours, &[(peer, theirs, target)]);
}

pub fn compare_all(measure: &str, ours: f64, peers: &[(&str, f64, Target)]) {
    let cells = peers.iter().map(|&(peer, theirs, target)| {
        let ratio = match target {
            Target::Within(_) => format!("{:.2}x its time", ours / theirs),
            _ if ours > theirs => format!("{:.2}x slower", ours / theirs),
            _ => format!("{:.1}x faster", theirs / ours),
        };
        let verdict = match target {
            Target::None => String::new(),
            Target::Faster(least) => verdict(theirs / ours >= least, &format!("at least {least}x")),
            Target::Within(most) => verdict(ours / theirs <= most, &format!("at most {most}x")),
        };
        [format!("{peer} {}", time(theirs)), ratio, verdict]
    });
    let cells: Vec<_> = cells.collect();
    let [peers, ratios, verdicts] = [0, 1, 2].map(|column| {
        cells.iter().map(|row| &row[column][..]).filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join("; ")
    });
    println!("| {measure} | {} | {peers} | {ratios} | {verdicts} |", time(ours));
}

pub fn alone(measure: &str, figure: String) {
    println!("| {measure} | {figure} | | | |");
}

pub fn under(measure: &str, ours: f64, limit: f64, show: fn(f64) -> String) {
    println!("| {measure} | {} | | | {} |", show(ours), verdict(ours < limit, &format!("under {}", show(limit))));
}

pub fn verdict(met: bool, target: &str) -> String {
    format!("{target}: {}", if met { "met" } else { "**missed**" })
}

pub fn time(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) = units.into_iter().find(|(scale, _)| seconds >= *scale).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", three_digits(seconds / scale))
}

pub const MIB: f64 = 1024.0 * 1024.0;

pub fn size(bytes: f64) -> String {
    format!("{} MiB", three_digits(bytes / MIB))
}

fn three_digits(value: f64) -> String {
    format!("{value:.*}", usize::from(value < 100.0) + usize::from(value < 10.0))
}

/// `1000` as `1,000`.
pub fn count(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", self::count(count / 1000), count % 1000) }
}
