use bytes::Bytes;
use gatec_gate::bundle::Digest;
use serde_json::json;

use super::*;

fn digest(number: u8) -> Digest {
    format!("{number:064x}").parse().unwrap()
}

fn good(name: &str, number: u8) -> Entry {
    Entry::for_all(
        name.into(),
        Ok(Packed { digest: digest(number), edition: None, rules: 1, needs: vec![], bytes: Bytes::new() }),
    )
}

fn broken(name: &str) -> Entry {
    Entry::for_all(name.into(), Err(Hold { reason: name.into(), stalled: true }))
}

fn for_team(team: &str, entry: Entry) -> Entry {
    let reach = json!({"mode": "enforce", "podSelector": {"matchLabels": {"team": team}}});
    Entry { reach: serde_json::from_value(reach).unwrap(), ..entry }
}

fn layers(layers: &[(&str, u8)]) -> Vec<Layer> {
    let layer = |&(name, number): &(&str, u8)| Layer {
        name: name.into(),
        digest: digest(number),
        edition: None,
        mode: Mode::Enforce,
    };
    layers.iter().map(layer).collect()
}

/// To a pod of team `red` in the namespace `here`.
fn offer(entries: Vec<Entry>, active: Option<&[(&str, u8)]>) -> Offer {
    let publisher = Publisher::default();
    Catalog::publish(&publisher, entries);
    let pod_labels = Arc::new([("team".into(), "red".into())].into());
    let caller = Caller { namespace: Some("here"), pod_labels, ..Caller::default() };
    publisher.borrow().offer(&caller, active.map(layers).as_deref())
}

#[test]
fn a_cold_catalog_offers_nothing_and_a_warm_one_may_offer_an_empty_stack() {
    let cold = Catalog::cold().offer(&Caller::default(), Some(&layers(&[("a", 1)])));
    assert_eq!((cold.stack, cold.hold.is_some()), (None, true));
    assert_eq!(offer(vec![], Some(&[("a", 1)])), Offer { stack: Some(vec![]), bundles: vec![], hold: None });
}

#[test]
fn an_agent_gets_what_selects_it_and_only_the_bundles_that_it_lacks() {
    let within = |namespace: &str, entry| Entry { namespace: Some(namespace.into()), ..entry };
    let entries = vec![
        within("here", good("d", 4)),
        within("there", good("e", 5)),
        within("there", broken("f")),
        for_team("red", good("b", 2)),
        for_team("blue", good("c", 3)),
        good("a", 1),
    ];
    let first = offer(entries.clone(), Some(&[("a", 1), ("old", 2)]));
    assert_eq!(first.stack, Some(layers(&[("a", 1), ("b", 2), ("d", 4)])));
    assert_eq!(Vec::from_iter(first.bundles.iter().map(|bundle| bundle.digest)), [digest(4)]);
    let again = offer(entries, Some(&[("a", 1), ("b", 2), ("d", 4)]));
    assert_eq!(again, Offer { stack: None, bundles: vec![], hold: None });
}

#[test]
fn a_set_without_its_bundle_keeps_new_agents_waiting_and_freezes_nothing_else() {
    let entries = vec![good("a", 9), broken("renamed")];
    assert_eq!(offer(entries.clone(), None), Offer::hold("renamed", true));
    let running = offer(entries, Some(&[("a", 1), ("old", 2)]));
    assert_eq!((running.stack, running.hold.is_some()), (Some(layers(&[("a", 9), ("old", 2)])), true));
}

#[test]
fn a_broken_edit_holds_only_the_agents_that_the_last_good_one_misses() {
    assert_eq!(offer(vec![for_team("red", good("a", 1)), broken("a")], None).hold, None);
    assert_eq!(offer(vec![for_team("blue", good("a", 1)), broken("a")], None), Offer::hold("a", true));
}

fn optional(entry: Entry) -> Entry {
    Entry { is_optional: true, ..entry }
}

#[test]
fn a_set_that_never_compiled_holds_only_agents_that_nothing_else_would_gate() {
    let beside = offer(vec![good("a", 1), optional(broken("b"))], None);
    assert_eq!((beside.stack, beside.hold), (Some(layers(&[("a", 1)])), None));
    let observing = Entry { reach: Reach { mode: Mode::Observe, ..Reach::default() }, ..good("a", 1) };
    assert_eq!(offer(vec![observing, optional(broken("b"))], None), Offer::hold("b", true));
    assert_eq!(offer(vec![optional(broken("b"))], None), Offer::hold("b", true));
}

#[test]
fn a_pod_that_nothing_selected_at_first_does_not_start_on_half_a_policy() {
    let compiling = |name: &str| Entry::for_all(name.into(), Err(Hold { reason: name.into(), stalled: false }));
    let tenants = |entry: Entry| Entry { namespace: Some("here".into()), ..entry };
    let observing = Entry { reach: Reach { mode: Mode::Observe, ..Reach::default() }, ..good("a", 1) };
    assert_eq!(offer(vec![observing, optional(broken("b"))], Some(&[])), Offer::hold("b", true));
    assert_eq!(offer(vec![tenants(good("a", 1)), compiling("b")], Some(&[])), Offer::hold("b", false));
    for other in [tenants(compiling("b")), broken("b"), optional(compiling("b"))] {
        assert_eq!(offer(vec![good("a", 1), other], Some(&[])).stack, Some(layers(&[("a", 1)])));
    }
}

#[test]
fn a_broken_set_keeps_only_the_layers_that_it_might_replace() {
    let tenants = Entry { namespace: Some("here".into()), ..optional(broken("namespace/here/new")) };
    let entries = vec![good("cluster/a", 1), for_team("blue", good("cluster/moved", 2)), tenants];
    let had = [("cluster/a", 1), ("cluster/a@candidate", 3), ("cluster/deleted", 4), ("cluster/moved", 2)];
    let freed = offer(entries.clone(), Some(&had));
    assert_eq!((freed.stack, freed.hold), (Some(layers(&had[..1])), None));
    let renamed = offer(entries, Some(&[("cluster/a", 1), ("namespace/here/old", 5)]));
    assert_eq!((renamed.stack, renamed.hold.is_some()), (None, true));
    assert_eq!(offer(vec![broken("cluster/a")], Some(&had[..2])).stack, None);
}

#[test]
fn a_step_puts_the_candidate_beside_its_predecessor_or_in_its_place() {
    let stack = |mode, percent| {
        let stage = Stage { reach: Reach::default(), mode, percent };
        let trial = Some((stage, good("a", 2).bundle.unwrap()));
        let stack = offer(vec![Entry { trial, ..good("a", 1) }], None).stack.unwrap();
        Vec::from_iter(stack.into_iter().map(|layer| (layer.name, layer.digest, layer.mode)))
    };
    let enforced = |number| ("a".to_owned(), digest(number), Mode::Enforce);
    let observed = |name: &str, number| (name.to_owned(), digest(number), Mode::Observe);
    assert_eq!(stack(Mode::Observe, 1), [enforced(1), observed("a@candidate", 2)]);
    assert_eq!(stack(Mode::Enforce, 1), [enforced(2), observed("a@previous", 1)]);
    assert_eq!(stack(Mode::Enforce, 0), [enforced(1)]);
}

#[test]
fn a_flood_of_a_tenants_sets_keeps_new_pods_waiting_and_holds_back_no_cluster_set() {
    let tenants = (0..MAX_LAYERS).map(|n| Entry { namespace: Some("here".into()), ..good(&format!("a{n}"), 2) });
    let entries = Vec::from_iter(tenants.chain([good("z", 9)]));
    assert_eq!(offer(entries.clone(), None).stack, None);
    let Offer { stack, hold, .. } = offer(entries, Some(&[("z", 1)]));
    let stack = stack.unwrap();
    assert_eq!((stack.len(), stack.last().unwrap().digest, hold.unwrap().stalled), (MAX_LAYERS, digest(9), true));
}
