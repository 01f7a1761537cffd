/** The shield in the composer, which switches the evidence gate for the session. */

import { useActs, useGateState } from "./host.ts";

export function Chip({ session }: { session: string }) {
  const evidence = useGateState(session)?.evidence;
  const { send, isBusy, error } = useActs(session);
  if (!evidence) return null;
  const { enabled, required, ledger } = evidence;
  const counts = (["verified", "referenced", "unverified"] as const).map((name) => `${String(ledger[name])} ${name}`);
  const use = required ? "The policy requires it." : `Click to switch it ${enabled ? "off" : "on"} for this session.`;
  return (
    <>
      <button
        type="button"
        className="gatec-chip"
        role="switch"
        aria-label="Evidence gate"
        aria-checked={enabled}
        title={`Evidence gate: ${counts.join(", ")}. ${use}`}
        disabled={required || isBusy}
        onClick={() => {
          send({ act: "evidence", on: !enabled });
        }}
      >
        <svg viewBox="0 0 16 16" width="14" height="14" aria-hidden="true">
          <path d="M8 1.5 2.75 3.5v4c0 3.2 2.1 5.6 5.25 7 3.15-1.4 5.25-3.8 5.25-7v-4z" />
          {enabled && <path d="m5.6 7.9 1.7 1.7 3.1-3.3" />}
        </svg>
        Evidence {enabled ? "on" : "off"}
      </button>
      {error !== undefined && (
        <span className="gatec-error" role="alert">
          {error}
        </span>
      )}
    </>
  );
}
