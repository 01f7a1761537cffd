import { useContext, useRef, useState } from "preact/hooks";
import type { InboxItem } from "../api/types.ts";
import { count, plural } from "../format.ts";
import { InboxContext, keyOfItem } from "../inbox/items.ts";
import { WaitingSession } from "../inbox/waiting.tsx";
import { Empty, Loaded, PageHead } from "../ui/parts.tsx";

const AT_A_TIME = 25;

export function Inbox() {
  const [shown, setShown] = useState(AT_A_TIME);
  // A session keeps its place while the page is open, so that a newcomer does not move a button under the pointer.
  const places = useRef(new Map<string, number>());
  const inPlace = (items: InboxItem[]) => {
    const place = (item: InboxItem) => places.current.get(keyOfItem(item)) ?? places.current.size;
    const sorted = items.toSorted((a, b) => place(a) - place(b));
    places.current = new Map(sorted.map((item, index) => [keyOfItem(item), index]));
    return sorted;
  };
  return (
    <>
      <PageHead title="Inbox" note="Sessions that an audit has paused, and remediations that wait for a person." />
      <Loaded from={useContext(InboxContext)}>
        {({ sessions: items, total }) => (
          <>
            {inPlace(items.slice(0, shown)).map((item) => (
              <WaitingSession key={keyOfItem(item)} item={item} />
            ))}
            {items.length === 0 && (
              <div class="card">
                <Empty title="No session is waiting">A session shows here when its audit finds something.</Empty>
              </div>
            )}
            {total > shown && (
              <div class="controls">
                {items.length > shown && <button onClick={() => setShown(shown + AT_A_TIME)}>Show more</button>}
                <span class="muted">
                  {count(shown)} of {plural(total, "session")}
                </span>
              </div>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
