// Light or dark: the system's choice, until the user makes another. style.css has the colours.

export function isDark(): boolean {
  const chosen = document.documentElement.dataset.theme;
  return chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}

export function toggleTheme(): void {
  document.documentElement.dataset.theme = isDark() ? "light" : "dark";
}

/** For drawing on a canvas. */
export function themeColor(name: "paper" | "panel" | "ink" | "faint" | "rule" | "accent"): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}
