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

/** The background of a line or an instruction with this share, from 0 to 1. */
export function heatColor(share: number): string {
  return `rgba(238, 136, 102, ${share ? 0.05 + 0.4 * Math.sqrt(Math.abs(share)) : 0})`;
}
