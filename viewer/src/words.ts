// Numbers as people read them, and as the command line prints them (src/report/output/wording.c).
import type { Metric } from "./data/format";

function threeDigits(value: number, unit: string): string {
  const size = Math.abs(value);
  return `${value.toFixed(size === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2)} ${unit}`;
}

export function wordsForSeconds(seconds: number): string {
  const size = Math.abs(seconds);
  if (size >= 36000) return threeDigits(seconds / 3600, "h");
  if (size >= 999.5) return threeDigits(seconds / 60, "min");
  if (size >= 0.9995 || size === 0) return threeDigits(seconds, "s");
  if (size >= 0.9995e-3) return threeDigits(seconds * 1e3, "ms");
  return size >= 0.9995e-6 ? threeDigits(seconds * 1e6, "µs") : `${(seconds * 1e9).toFixed(0)} ns`;
}

/** The unit in which to say a time of this size, and its length in seconds. */
function unitOfSeconds(seconds: number): [name: string, seconds: number] {
  const size = Math.abs(seconds);
  if (size >= 1) return ["s", 1];
  return size >= 1e-3 ? ["ms", 1e-3] : size >= 1e-6 ? ["µs", 1e-6] : ["ns", 1e-9];
}

/** With as many digits as tell it from a time `resolution` seconds away. */
export function wordsForInstant(seconds: number, resolution: number, unitOf = seconds): string {
  if (!unitOf) return "0 s";
  const [unit, size] = unitOfSeconds(unitOf);
  const decimals = -Math.floor(Math.log10(Math.max(resolution, 1e-9) / size) + 1e-9);
  return `${(seconds / size).toFixed(Math.max(0, decimals))} ${unit}`;
}

/** Four digits, for a time that was measured and not sampled. */
export function wordsForDuration(seconds: number): string {
  return wordsForInstant(seconds, seconds / 1000);
}

export function wordsForBytes(bytes: number): string {
  if (Math.abs(bytes) < 999.5) return `${bytes.toFixed(0)} B`;
  const units = ["kB", "MB", "GB", "TB", "PB"];
  const at = Math.min(Math.floor(Math.log10(Math.abs(bytes) / 0.9995) / 3), units.length);
  return threeDigits(bytes / 1000 ** at, units[at - 1]!);
}

// Not toLocaleString(), whose first call delays the first screen.
export function wordsForCount(count: number): string {
  if (Math.abs(count) < 1000) return String(Number(count.toPrecision(4)));
  return count.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function wordsForCountOf(count: number, noun: string): string {
  return `${wordsForCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function wordsForPct(pct: number): string {
  if (!Number.isFinite(pct)) return "";
  return pct > 0 && pct < 0.05 ? "<0.1%" : `${pct.toFixed(1)}%`;
}

export function wordsForMargin(points: number): string {
  return Number.isNaN(points) ? "" : `±${Math.max(points, 0.1).toFixed(1)}`;
}

export function wordsForWeight(metric: Metric, weight: number): string {
  if (Number.isNaN(weight)) return "";
  if (metric.unit === "seconds") return wordsForSeconds(weight / 1e9);
  return metric.unit === "bytes" ? wordsForBytes(weight) : wordsForCount(weight);
}

/** The same, always naming the unit. */
export function wordsForTotal(metric: Metric, weight: number): string {
  const namesUnit = ["seconds", "bytes", ""].includes(metric.unit);
  return wordsForWeight(metric, weight) + (namesUnit ? "" : ` ${metric.unit}`);
}

/** "model.py:59" for line 59 of a file; `otherwise` if the file has no name. */
export function wordsForLine(file: string, line: number, otherwise: string): string {
  if (!file) return otherwise;
  return line ? `${file}:${line}` : file;
}

/** Where each inner part of a name begins: in "a::b<c::d>::e", at b and at e. */
export function scopeEnds(name: string): number[] {
  const ends: number[] = [];
  let depth = 0;
  if (name.includes("+0x") || name.includes("/") || name.startsWith("import ")) return ends;
  for (const { 0: mark, index } of name.matchAll(/[<({[\]})>]|(::|\.)(?=[A-Za-z_~(<{])/g)) {
    if ("<({[".includes(mark)) depth++;
    else if (">)}]".includes(mark)) depth--;
    else if (depth === 0) ends.push(index + mark.length);
  }
  return ends;
}
