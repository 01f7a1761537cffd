import { render } from "preact";
import { token } from "./api/token.ts";
import "./console.css";
import { renderAllTextPrintable } from "./printable.ts";
import { Shell } from "./shell.tsx";
import { SignIn } from "./sign-in.tsx";
import { useStore } from "./store.ts";
import { applyTheme } from "./theme.ts";
import { Guarded } from "./ui/parts.tsx";

function Console() {
  const secret = useStore(token);
  // Another token starts afresh, so that nothing read with the last one stays on the page.
  return secret ? <Shell key={secret} secret={secret} /> : <SignIn />;
}

renderAllTextPrintable();
applyTheme();
render(
  <Guarded>
    <Console />
  </Guarded>,
  document.getElementById("console") ?? document.body,
);
