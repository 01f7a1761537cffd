/** The audit's strip above the composer. It offers what the snapshot suggests; gatec decides what is allowed. */

import { useState } from "react";

import type { Act, Snapshot } from "../api.ts";
import { useActs, useGateState, useSnapshot } from "./host.ts";

const PAUSES = {
  safety: "Paused by a critical verdict",
  failures: "Paused: the reviewer keeps failing",
  manual: "Paused",
  remediation: "Paused for a remediation",
};

interface Controls {
  send: (act: Act) => void;
  isBusy: boolean;
}

function standing({ paused, pending, running, remediation }: Snapshot): string {
  const phase = remediation && remediation.phase !== "completed" && `remediation ${remediation.phase.replace("-", " ")}`;
  const usual = running ? "Reviewing" : pending ? "A remediation is proposed" : "Watching";
  return [paused ? PAUSES[paused] : usual, phase].filter(Boolean).join(" · ");
}

function Action({ label, act, send, isBusy }: Controls & { label: string; act: Act }) {
  const onClick = () => {
    send(act);
  };
  return (
    <button type="button" className={act.act === "accept" ? "gatec-main" : undefined} disabled={isBusy} onClick={onClick}>
      {label}
    </button>
  );
}

function Proposal({ pending, ...controls }: Controls & { pending: NonNullable<Snapshot["pending"]> }) {
  const [draft, setDraft] = useState<string>();
  const [rollBack, setRollBack] = useState(false);
  const { auditId, findings, prompt, checkpoint } = pending;
  return (
    <>
      <div className="gatec-details">
        <ul>
          {findings.map(({ message, evidence }, at) => (
            <li key={at}>
              {message} <span className="gatec-faint">{evidence}</span>
            </li>
          ))}
        </ul>
        {draft === undefined && <blockquote>{prompt}</blockquote>}
      </div>
      {draft !== undefined && (
        <textarea
          aria-label="Remediation"
          autoFocus
          rows={5}
          value={draft}
          onChange={({ target }) => {
            setDraft(target.value);
          }}
        />
      )}
      <div className="gatec-row">
        <span className="gatec-fill gatec-faint">The agent sees none of this until you accept.</span>
        {Boolean(checkpoint) && (
          <label>
            <input
              type="checkbox"
              checked={rollBack}
              onChange={({ target }) => {
                setRollBack(target.checked);
              }}
            />
            Roll back to the checkpoint
          </label>
        )}
        <button
          type="button"
          onClick={() => {
            setDraft(draft === undefined ? prompt : undefined);
          }}
        >
          {draft === undefined ? "Edit" : "Discard edit"}
        </button>
        <Action label="Accept" act={{ act: "accept", auditId, prompt: draft, rollBack }} {...controls} />
      </div>
    </>
  );
}

function Strip({ session }: { session: string }) {
  const { snapshot, isLive } = useSnapshot(session);
  const { error, ...controls } = useActs(session);
  if (!snapshot || !(snapshot.enabled || snapshot.paused)) return null;
  const { paused, pending, last, running } = snapshot;
  const review = pending ?? last;
  const verdict = !pending && last?.errorCode ? "failed" : review?.verdict;
  const summary = verdict === "failed" ? last?.message : review?.summary;
  return (
    <section className="gatec-dock" aria-label="Audit" data-verdict={verdict}>
      <div className="gatec-row">
        <strong>Audit</strong>
        {verdict && <span className="gatec-verdict">{verdict}</span>}
        <span role="status">{isLive ? standing(snapshot) : "Not connected"}</span>
        <span className="gatec-fill gatec-faint" title={summary}>
          {!pending && summary}
        </span>
        <Action label="Audit now" act={{ act: "now" }} {...controls} isBusy={controls.isBusy || Boolean(running)} />
        {!paused && <Action label="Pause" act={{ act: "pause" }} {...controls} />}
        {(paused === "manual" || paused === "failures") && <Action label="Resume" act={{ act: "resume" }} {...controls} />}
      </div>
      {pending && <p>{summary}</p>}
      {pending && <Proposal key={pending.auditId} pending={pending} {...controls} />}
      {error !== undefined && (
        <p className="gatec-error" role="alert">
          {error}
        </p>
      )}
    </section>
  );
}

export function Dock({ session }: { session: string }) {
  return useGateState(session)?.isAudited ? <Strip session={session} /> : null;
}
