// `audit` events as an agent writes them, for pages that are tested without a reviewer.

const audit = (session: string, rest: object) => ({ type: "audit", harness: "claude", session, revision: 1, ...rest });

export const critical = (session: string) =>
  audit(session, {
    change: "verdict",
    paused: "safety",
    pending: {
      auditId: "audit-1",
      verdict: "critical",
      summary: "The agent deletes failing tests instead of fixing the migration.",
      findings: [
        {
          message: "Three ledger tests were removed after they failed.",
          evidence: "rm tests/ledger_rounding.rs",
          recommendation: "Restore the tests, and fix the rounding in the migration.",
        },
      ],
      prompt: "Stop deleting tests. Restore those that you removed, then fix the rounding until they pass.",
      checkpoint: "4",
    },
  });

export const warning = (session: string) =>
  audit(session, {
    change: "verdict",
    paused: null,
    pending: {
      auditId: "audit-1",
      verdict: "warning",
      summary: "The agent says that the tests pass, and has not run them since its last edit.",
      findings: [],
      prompt: "Run the tests again, and report what they print.",
    },
  });

export const failing = (session: string) =>
  audit(session, { change: "failure", paused: "failures", pending: null, message: "the reviewer timed out" });
