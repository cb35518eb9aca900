// Light or dark: the system's choice, until the user makes another. styles/base.css has the colours.

const root = document.documentElement;

export function isDark(): boolean {
  return root.dataset.theme === "dark";
}

export function setDark(wantsDark: boolean): void {
  root.dataset.theme = wantsDark ? "dark" : "light";
}

export function followSystemTheme(onChange: () => void): void {
  const system = matchMedia("(prefers-color-scheme: dark)");
  setDark(system.matches);
  system.addEventListener("change", () => {
    setDark(system.matches);
    onChange();
  });
}

/** For drawing on a canvas. */
export function themeColor(name: "paper" | "panel" | "ink" | "faint" | "rule" | "accent"): string {
  return getComputedStyle(root).getPropertyValue(`--${name}`);
}
