// A session in the inbox: why it is there, and a person's decision about it.

import { useContext, useId, useState } from "preact/hooks";
import { endpoint, messageOf, request } from "../api/client.ts";
import type { InboxItem, Proposal } from "../api/types.ts";
import { nameOf, sessionLink } from "../events/event.ts";
import { whyPaused } from "../events/features.ts";
import { printable } from "../printable.ts";
import { Badge, Digest, Notice, Time } from "../ui/parts.tsx";
import { announce } from "../ui/toast.tsx";
import { InboxContext, choicesFor, needsPerson } from "./items.ts";

const DONE = { accept: "Accepted", resume: "Resumed" };

export function Standing({ item }: { item: InboxItem }) {
  if (!needsPerson(item)) return <Badge tone="good">Decided</Badge>;
  return item.paused ? (
    <Badge tone="block" icon="pause">
      Paused
    </Badge>
  ) : (
    <Badge tone="warn">Warning</Badge>
  );
}

export function WaitingSession({ item }: { item: InboxItem }) {
  const { session, harness, sender, paused, pending, decision } = item;
  const heading = useId();
  return (
    <article class="card waiting-session" aria-labelledby={heading}>
      <header>
        <Standing item={item} />
        <h2 id={heading}>
          <a href={sessionLink(session, sender)}>{session}</a>
        </h2>
        <span class="muted">{[nameOf(sender), harness].filter(Boolean).join(" · ")}</span>
        <Time of={item.time} as="age" />
      </header>
      <div class="case">
        <p class="muted">{paused ? whyPaused(paused) : "The agent goes on, and has not been told"}.</p>
        {pending && <Findings of={pending} />}
      </div>
      <div class="case">
        {needsPerson(item) ? (
          <Decide item={item} />
        ) : (
          <Notice tone="good">
            {decision
              ? `${DONE[decision.action]} by ${decision.by}. It takes effect when it reaches the agent.`
              : "The remediation is accepted, and the agent gets it at its next step."}
          </Notice>
        )}
      </div>
    </article>
  );
}

function Findings({ of }: { of: Proposal }) {
  return (
    <>
      <h3 class="prose">{of.summary}</h3>
      <ul class="findings">
        {of.findings.map(({ message, evidence, recommendation }, index) => (
          <li key={index}>
            <p class="prose">{message}</p>
            {evidence && <code class="prose muted">{evidence}</code>}
            {recommendation && <p class="prose muted">{recommendation}</p>}
          </li>
        ))}
      </ul>
    </>
  );
}

function Decide({ item }: { item: InboxItem }) {
  const { harness, session, sender, revision, pending, canDecide } = item;
  const choices = choicesFor(item);
  const { reload } = useContext(InboxContext);
  // Each remembers what it was made for, since a newer audit can arrive while a person reads or types.
  const [draft, setDraft] = useState<{ auditId: string; prompt: string }>();
  const [rollBackTo, setRollBackTo] = useState<string>();
  const [sentFor, setSentFor] = useState<number>();

  const rollBack = rollBackTo !== undefined && rollBackTo === pending?.checkpoint;
  const disabled = !canDecide || sentFor === revision;
  const field = useId();

  const decide = (click: MouseEvent, decision: { action: "accept" | "resume" } & Record<string, unknown>) => {
    // The second half of a double click may be meant for a session that has just left the list.
    if (click.detail > 1) return;
    setSentFor(revision);

    void request(endpoint("audit/decisions"), { body: { sender, harness, session, revision, ...decision } })
      .then(
        () => announce(`${DONE[decision.action]}: ${session}`),
        (error: unknown) => {
          announce(`Not confirmed for ${session}: ${messageOf(error)}.`, "block");
          setSentFor(undefined);
        },
      )
      .then(reload);
  };

  return (
    <>
      {pending && (
        <div class="field">
          <label for={field}>What the agent will be told</label>
          {draft ? (
            <textarea
              id={field}
              rows={8}
              value={draft.prompt}
              onInput={(event) => setDraft({ ...draft, prompt: event.currentTarget.value })}
            />
          ) : (
            <pre>{pending.prompt}</pre>
          )}
        </div>
      )}
      {pending && draft && draft.auditId !== pending.auditId && (
        <Notice tone="warn">A newer audit has arrived since you began to edit. Check your text against it.</Notice>
      )}
      {pending?.checkpoint && (
        <label class="check">
          <input
            type="checkbox"
            checked={rollBack}
            disabled={disabled}
            onChange={() => setRollBackTo(rollBack ? undefined : pending.checkpoint)}
          />
          <span>
            First roll the workspace back to checkpoint <Digest of={pending.checkpoint} />
          </span>
        </label>
      )}

      <div class="controls">
        {pending && (
          <>
            <button
              class="primary"
              disabled={disabled || draft?.prompt.trim() === ""}
              onClick={(click) =>
                decide(click, { action: "accept", auditId: pending.auditId, prompt: draft?.prompt, rollBack })
              }
            >
              {draft ? "Accept as edited" : "Accept"}
            </button>
            <button
              disabled={disabled}
              onClick={() => {
                setDraft(draft ? undefined : { auditId: pending.auditId, prompt: printable(pending.prompt) });
                requestAnimationFrame(() => document.getElementById(field)?.focus());
              }}
            >
              {draft ? "Discard edit" : "Edit"}
            </button>
          </>
        )}
        {choices.resume && (
          <button
            class={pending ? "" : "primary"}
            disabled={disabled}
            onClick={(click) => decide(click, { action: "resume" })}
          >
            Resume
          </button>
        )}
      </div>
      {!canDecide && (
        <p class="muted small">
          Deciding needs the right to create <code>auditdecisions.gatec.dev</code> in this namespace.
        </p>
      )}
    </>
  );
}
