// A browser that blocks site data throws at any use of storage. The console then forgets at a reload.

type Place = "localStorage" | "sessionStorage";

export function recall(place: Place, key: string): string | undefined {
  try {
    return window[place].getItem(key) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(place: Place, key: string, value: string | undefined) {
  try {
    if (value === undefined) window[place].removeItem(key);
    else window[place].setItem(key, value);
  } catch {
    return;
  }
}
