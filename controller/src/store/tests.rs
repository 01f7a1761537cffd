use gatec_fleet::events::{Order, Query, Sender};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::testing::{Database, on_both_engines};
use super::*;

fn row(namespace: &str, number: i64) -> Row {
    let event = json!({
        "v": 1, "id": number.to_string(), "type": if number % 2 == 0 { "even" } else { "odd" },
        "time": Timestamp::from_second(number / 4).unwrap(),
        "session": format!("s{}", number % 3), "commitmentId": format!("c{}", number % 5),
    });
    let sender = Sender { namespace: Some(namespace.into()), ..Sender::default() };
    Row::new(event.to_string().as_bytes(), &sender, Timestamp::now()).unwrap()
}

async fn numbers(store: &Store, mut query: Query) -> Vec<i64> {
    let mut numbers = Vec::new();
    loop {
        let page = store.list(&query).await.unwrap();
        let id = |event: &str| event.parse::<Value>().unwrap()["id"].as_str().unwrap().parse::<i64>().unwrap();
        numbers.extend(page.events.iter().map(|event| id(event.get())));
        query.cursor = page.next;
        if query.cursor.is_none() {
            return numbers;
        }
    }
}

type Passes = fn(i64) -> bool;

fn filters() -> [(Value, Passes); 6] {
    [
        (json!({}), |_| true),
        (json!({"namespace": "a"}), |number| number < 70),
        (json!({"type": "odd"}), |number| number % 2 == 1),
        (json!({"session": "s1"}), |number| number % 3 == 1),
        (json!({"commitment": "c2", "since": "1970-01-01T00:00:10Z"}), |number| number % 5 == 2 && number >= 40),
        (json!({"session": "' OR ''='"}), |_| false),
    ]
}

on_both_engines!(pages_hold_each_matching_event_once_in_either_order);

async fn pages_hold_each_matching_event_once_in_either_order(database: &Database) {
    let (store, _tasks) = database.open().await;
    store.insert((0..100).map(|number| row(if number < 70 { "a" } else { "b" }, number)).collect()).await.unwrap();
    for (filter, passes) in filters() {
        let query = Query { limit: Some(7), ..serde_json::from_value(filter.clone()).unwrap() };
        let mut expected: Vec<_> = (0..100).filter(|number| passes(*number)).collect();
        assert_eq!(numbers(&store, Query { order: Order::Oldest, ..query.clone() }).await, expected, "{filter}");
        expected.reverse();
        assert_eq!(numbers(&store, query).await, expected, "{filter}");
    }
}

/// A database remembers the checksum of each migration, and would not open after an edit.
#[test]
fn released_migrations_are_unchanged() {
    assert_eq!(blake3::hash(schema::STEPS[0].sqlite.as_bytes()).to_hex()[..16], *"333a85f6dbbe4b58");
}
