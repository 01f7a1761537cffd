import { useEffect, useRef, useState } from "preact/hooks";
import { endpoint, messageOf, request } from "./api/client.ts";
import { ended, signIn } from "./api/token.ts";
import { dayAndMinute } from "./format.ts";
import { useStore } from "./store.ts";
import { Brand, Notice } from "./ui/parts.tsx";

/** A header takes nothing else. */
const TOKEN = /^[\x20-\x7e]+$/;

export function SignIn() {
  const field = useRef<HTMLInputElement>(null);
  const [keep, setKeep] = useState(false);
  const [error, setError] = useState<string>();
  const last = useStore(ended);
  useEffect(() => {
    document.title = "Sign in · gatec";
    field.current?.focus();
  }, []);

  const submit = (event: Event) => {
    event.preventDefault();
    const secret = field.current?.value.trim().replace(/^bearer +/i, "") ?? "";
    setError(TOKEN.test(secret) ? undefined : "a token has only printable ASCII characters");
    if (!TOKEN.test(secret)) return;
    request(endpoint("whoami"), { secret }).then(
      () => signIn(secret, keep),
      (error: unknown) => setError(messageOf(error)),
    );
  };

  return (
    <main class="sign-in">
      <form class="card" onSubmit={submit}>
        <Brand />
        <h1>Sign in to the console</h1>
        {last && !error && (
          <Notice>
            Signed out on {dayAndMinute(last.time)}: {last.reason}.
          </Notice>
        )}
        {!isSecureContext && (
          <Notice tone="warn">This page is not encrypted. Your token would travel in the clear.</Notice>
        )}
        <div class="field">
          <label for="token">Token</label>
          {/* It has no name, so that no submission of the form can put it in an address. */}
          <input ref={field} id="token" type="password" autocomplete="off" required aria-describedby="which" />
          <p id="which" class="muted small">
            The controller's admin token, or a Kubernetes token that may list <code>events.gatec.dev</code>.
          </p>
        </div>
        <label class="check">
          <input type="checkbox" checked={keep} onChange={() => setKeep(!keep)} />
          Stay signed in on this device
        </label>
        {error && <Notice>Cannot sign in: {error}.</Notice>}
        <button class="primary">Sign in</button>
      </form>
    </main>
  );
}
