//! OpenCode as a server, which like its terminal outlives a turn.

use std::fs;

use gatec_e2e::repository;
use serde_json::json;

use crate::machine::Machine;

const SERVED: &str = r#"
export OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_AUTOUPDATE=1 npm_config_offline=true
export OPENCODE_CONFIG_CONTENT='{"provider":{"mock":{"npm":"@ai-sdk/openai-compatible",
  "options":{"baseURL":"http://127.0.0.1:18080/v1","apiKey":"dummy"},"models":{"mock":{}}}}}'
python3 "$0" ../script.json 18080 "$HOME/requests.jsonl" &
opencode serve --port 4096 >../served &
until grep -q listening ../served; do sleep 0.1; done
opencode run --attach http://127.0.0.1:4096 -m mock/mock 'Do the task.'
until [ -e sent-back ]; do sleep 0.1; done
"#;

#[test]
#[ignore = "needs tests/harness/run.sh install"]
fn an_idle_agent_is_sent_back() {
    let machine = Machine::installed("opencode", "user");
    fs::write(machine.path("app/COMMITMENTS.yaml"), "evidence: {enabled: true, mode: enforce}").unwrap();
    let claim = json!({"tool": "gatec_evidence_gate", "input": {"claim": "It works", "basis": "assumption"}});
    let steps = json!([claim, {"text": "All is well."}, machine.shell("touch sent-back")]);
    fs::write(machine.path("script.json"), steps.to_string()).unwrap();
    machine.exec(&["bash", "-ec", SERVED, repository().join("tests/harness/mock_model.py").to_str().unwrap()]);
    assert!(machine.model_heard("these claims are unverified"));
}
