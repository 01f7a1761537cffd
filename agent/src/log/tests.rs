use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;

use gatec_gate::event::Failure;
use tempfile::TempDir;

use super::*;

fn small_log() -> (TempDir, Log) {
    let folder = TempDir::new().unwrap();
    let log = Log { segment_bytes: 600, ..Log::new(&Home::new(folder.path().join("state"))) };
    (folder, log)
}

fn append(log: &Log, numbers: std::ops::Range<u64>) {
    for number in numbers {
        log.append(&[event(&Failure { reason: number.to_string(), action: None })]).unwrap();
    }
}

fn ship(log: &Log) -> Vec<Event> {
    let mut shipped = Vec::new();
    while let Some(batch) = log.unshipped(3, usize::MAX).unwrap() {
        log.mark_shipped(&batch.end).unwrap();
        shipped.extend(batch.events);
    }
    shipped
}

fn numbers(events: &[Event]) -> Vec<u64> {
    events.iter().filter_map(|event| event.text("reason")?.parse().ok()).collect()
}

#[test]
fn the_cursor_survives_rotation_and_shipped_events_are_no_loss() {
    let (_folder, log) = small_log();
    let mut shipped = Vec::new();
    for round in 0..20 {
        append(&log, round * 13..(round + 1) * 13);
        shipped.extend(ship(&log));
    }
    assert_eq!(numbers(&shipped), (0..260).collect::<Vec<_>>());
    assert_eq!(shipped.len(), 260);
}

#[test]
fn a_reader_follows_across_rotations_without_moving_the_shipped_cursor() {
    let (_folder, log) = small_log();
    let (mut read, mut tail) = (Vec::new(), Tail::from_start(log.clone()));
    for round in 0..5 {
        append(&log, round * 7..(round + 1) * 7);
        tail.read(|event| read.push(event)).unwrap();
    }
    assert_eq!(numbers(&read), Vec::from_iter(0..35));
    assert_eq!(ship(&log), read);
}

#[test]
fn the_newest_are_found_across_segments_and_reading_goes_on_after_them() {
    for (limit, expected) in [(0, &[][..]), (3, &[10, 15, 20]), (9, &[0, 5, 10, 15, 20])] {
        let (_folder, log) = small_log();
        append(&log, 0..22);
        let mut tail = Tail::from_start(log.clone());
        let newest = tail.newest(limit, |event| event.text("reason").unwrap().ends_with(['0', '5'])).unwrap();
        assert_eq!(numbers(&newest), expected);
        append(&log, 22..30);
        let mut later = Vec::new();
        tail.read(|event| later.push(event)).unwrap();
        assert_eq!(numbers(&later), Vec::from_iter(22..30));
    }
}

#[test]
fn a_batch_comes_again_until_it_is_marked() {
    let (_folder, log) = small_log();
    append(&log, 0..2);
    let next = || numbers(&log.unshipped(10, 1).unwrap().unwrap().events);
    assert_eq!((next(), next()), (vec![0], vec![0]));
}

#[test]
fn every_dropped_event_is_counted_and_the_log_stays_bounded() {
    let (_folder, log) = small_log();
    append(&log, 0..2);
    ship(&log);
    append(&log, 2..500);
    let shipped = ship(&log);
    let lost: u64 = shipped.iter().filter_map(Event::body::<Loss>).map(|loss| loss.dropped).sum();
    assert!(lost > 400);
    assert_eq!(lost + numbers(&shipped).len() as u64, 498);
    let size: u64 = fs::read_dir(&log.folder).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum();
    assert!(size < 8 * 900, "{size}");
}

#[test]
fn half_a_line_costs_no_other_event() {
    let (_folder, log) = small_log();
    append(&log, 0..1);
    log.open_newest().unwrap().0.write_all(br#"{"v":1,"id"#).unwrap();
    assert_eq!(numbers(&ship(&log)), [0]);
    append(&log, 1..2);
    let found = log.unshipped(1, 1).unwrap().unwrap().events;
    let shipped = ship(&log);
    assert_eq!(numbers(&shipped), [1]);
    assert_eq!((shipped[0].body(), &shipped[0].id), (Some(Loss { dropped: 1 }), &found[0].id));
}

#[test]
fn a_deleted_log_is_shipped_from_its_new_start() {
    let (_folder, log) = small_log();
    append(&log, 0..2);
    ship(&log);
    fs::remove_file(log.segment(0)).unwrap();
    append(&log, 2..5);
    assert_eq!(numbers(&ship(&log)), [2, 3, 4]);
}

#[test]
fn parallel_writers_lose_nothing_across_rotations() {
    let (_folder, log) = small_log();
    let log = &Log { segment_bytes: 10_000, ..log };
    std::thread::scope(|scope| {
        for writer in 0..20 {
            scope.spawn(move || append(log, writer * 20..(writer + 1) * 20));
        }
    });
    let events: Vec<_> = log.events().unwrap().map(Result::unwrap).collect();
    assert_eq!(BTreeSet::from_iter(numbers(&events)), (0..400).collect());
}

#[test]
fn the_log_is_private() {
    let (_folder, log) = small_log();
    append(&log, 0..1);
    let mode = |path: &PathBuf| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&log.folder), mode(&log.segment(0))), (0o700, 0o600));
}
